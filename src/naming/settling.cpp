#include "naming/settling.h"

#include "model/text.h"

namespace rdmaname {

namespace {

bool provisional(const Tracked& tracked) {
    return tracked.claim && !tracked.settled;
}

const Vacancy* vacancy_filled(const State& state, const Tracked& tracked) {
    for (const auto& vacancy : state.vacancies)
        if (tracked.claim && same_slot(vacancy.entry.claim, *tracked.claim))
            return &vacancy;
    return nullptr;
}

// Neither an address nor a GUID alone rules out that the name's owner is yet to come.
bool is_back(const Vacancy* vacancy, const Card& card) {
    return vacancy && same_address(vacancy->entry.card, card) && vacancy->entry.card.guid == card.guid;
}

Time hardware_due(const Settling& settling) {
    return settling.awaiting ? settling.deadline : std::min(settling.deadline, settling.last_required + quiet_period);
}

// Devices that are not required have a quiet period of their own: a batch of VFs is numbered in order whatever the
// order it comes in, and holds up nothing else.
Time device_due(const State& state, const Tracked& tracked) {
    if (tracked.claim->required || is_back(vacancy_filled(state, tracked), tracked.device.card))
        return tracked.arrived;
    return std::min(tracked.arrived + patience, state.settling.last_optional + quiet_period);
}

// An optional card may be found just after the last required one, so its entry outlasts settling by a little.
Time forgetting_due(const Settling& settling) {
    return std::max(settling.last_required, settling.last_optional) + quiet_period;
}

bool forgettable(const Vacancy& vacancy) {
    return vacancy.from_record && !vacancy.entry.claim.required;
}

void reassigned(State& state, Time when, const std::string& name, const std::string& message) {
    state.note(when, "reassigned", name, message);
    state.warn({"reassigned", Severity::warning, name, message,
                "Check that jobs still use the right card, then run 'rdmaname accept'."});
}

void note_outcome(State& state, const Tracked& tracked, const Vacancy* vacancy, Time when) {
    const Card& card = tracked.device.card;
    const std::string& name = tracked.claim->name;
    const std::string shown = printable(name);
    const bool hot_plugged = state.settling.first_done && tracked.arrived > *state.settling.first_done;
    if (!vacancy) {
        if (hot_plugged || state.had_record)
            state.note(when, "added", name, shown + " (" + card.place() + ") is new");
        return;
    }

    const Card& old = vacancy->entry.card;
    if (same_address(old, card) && old.guid != card.guid)
        state.note(when, "replaced", name,
                   shown + " (" + card.place() + ") has the GUID " + card.guid.str() + ", not " + old.guid.str());
    else if (same_address(old, card) && hot_plugged && (!vacancy->from_record || tracked.claim->required))
        state.note(when, "returned", name, shown + " (" + card.place() + ") is back");
    else if (old.pci != card.pci && (same_guid(old, card) || !tracked.claim->required))
        state.note(when, "moved", name, shown + " is at " + card.place() + ", not " + old.place());
    else if (old.pci != card.pci)
        reassigned(state, when, name,
                   shown + " was the card at " + old.place() + " and is now another one, at " + card.place());
}

// With a card, only the vacancies that this one has left for another line.
void end_superseded(State& state, Time when, const Card* card = nullptr) {
    const auto ends = [&](const Vacancy& v) {
        return card ? v.superseded_at == card->place() : !v.superseded_at.empty();
    };
    for (const auto& vacancy : state.vacancies)
        if (const Claim& claim = vacancy.entry.claim; ends(vacancy) && claim.required)
            reassigned(state, when, claim.name,
                       "the card at " + vacancy.superseded_at + " was " + printable(claim.name) +
                           ", and no longer gets that name from " + claim.rule);
    std::erase_if(state.vacancies, ends);
}

} // namespace

void note_arrival(Settling& settling, bool required, Time now) {
    if (!required) {
        settling.last_optional = now;
        return;
    }
    if (settling.done || (!settling.begun && settling.deadline < now + quiet_period))
        settling.deadline = now + patience;
    settling.done = false;
    settling.last_required = now;
}

bool agrees_with_record(const State& state) {
    const auto superseded = [](const Vacancy& v) { return v.entry.claim.required && !v.superseded_at.empty(); };
    if (std::any_of(state.vacancies.begin(), state.vacancies.end(), superseded))
        return false;
    bool remembered = state.had_record;
    for (const auto& tracked : state.devices) {
        if (!provisional(tracked) || !tracked.claim->required)
            continue;
        const Vacancy* vacancy = vacancy_filled(state, tracked);
        if (!vacancy || vacancy->entry.card.pci != tracked.device.card.pci ||
            vacancy->entry.card.guid != tracked.device.card.guid)
            return false;
        remembered = true;
    }
    return remembered;
}

void settle_device(State& state, Tracked& tracked, Time when) {
    if (!provisional(tracked))
        return;
    // VFs come and go by the hundred, and that is no news.
    if (tracked.device.card.kind == Kind::physical)
        note_outcome(state, tracked, vacancy_filled(state, tracked), when);
    std::erase_if(state.vacancies, [&](const Vacancy& v) { return same_slot(v.entry.claim, *tracked.claim); });
    tracked.settled = true;
}

void settle_hardware(State& state, Time when) {
    for (auto& tracked : state.devices)
        if (tracked.claim && tracked.claim->required)
            settle_device(state, tracked, when);
    end_superseded(state, when);
    state.settling.done = true;
    state.settling.first_done = state.settling.first_done.value_or(when);
}

void settle_neighbours(State& state, const Claim& left, Time when) {
    if (!left.number)
        return;
    for (auto& tracked : state.devices)
        if (provisional(tracked) && tracked.claim->pattern == left.pattern) {
            settle_device(state, tracked, when);
            end_superseded(state, when, &tracked.device.card);
        }
}

void settle_due(State& state, Time now) {
    if (!state.record_taken || !state.settling.begun)
        return;
    if (!state.settling.done) {
        if (now < hardware_due(state.settling))
            return;
        settle_hardware(state, hardware_due(state.settling));
        state.settling.gave_up = !state.settling.awaited_functions.empty();
    }
    for (auto& tracked : state.devices)
        if (provisional(tracked) && now >= device_due(state, tracked))
            settle_device(state, tracked, now);
    end_superseded(state, now);
    if (now >= forgetting_due(state.settling))
        std::erase_if(state.vacancies, forgettable);
}

std::optional<Time> next_due(const State& state) {
    if (!state.record_taken)
        return std::nullopt;
    if (!state.settling.done)
        return hardware_due(state.settling);

    std::optional<Time> due;
    if (std::any_of(state.vacancies.begin(), state.vacancies.end(), forgettable))
        due = forgetting_due(state.settling);
    for (const auto& tracked : state.devices)
        if (provisional(tracked))
            due = std::min(due.value_or(Time::max()), device_due(state, tracked));
    return due;
}

} // namespace rdmaname
