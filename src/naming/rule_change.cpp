#include "naming/rule_change.h"

#include "model/text.h"
#include "naming/assignment.h"
#include "naming/identity.h"

namespace rdmaname {

namespace {

// Brings the assignment up to date with its line, if it still has one.
bool renew(Assignment& assignment, const Card& card, const Rules& rules, const Machine& machine) {
    const Rule* rule = rules.match_as(assignment.pattern, card, machine);
    if (!rule || rule->name.pattern() != assignment.pattern || rules.start_of(*rule, machine) != assignment.start ||
        rule->fixed_name(card).value_or(assignment.name) != assignment.name)
        return false;
    assignment.required = rule->requires_card(card);
    assignment.rule = rule->origin;
    return true;
}

// If it leaves before it has settled again, it is still missed.
void unsettle(State& state, DeviceState& tracked) {
    if (tracked.settled && tracked.is_required())
        state.reservations.push_back({.entry = tracked.entry(), .provisional = true});
    tracked.settled = false;
}

void review_settled(State& state, const Rules& rules, const Host& host) {
    for (auto& tracked : state.devices)
        if (tracked.settled &&
            !(tracked.assignment && renew(*tracked.assignment, tracked.device.card, rules, host.machine)))
            unsettle(state, tracked);

    rename_absent_cards(state, rules, host);
    const Layout layout = lay_out(state, rules, host);
    std::set<std::string> fixed_names;
    for (const auto& slot : layout.slots)
        if (!slot.assignment.number)
            fixed_names.insert(slot.assignment.name);
    for (const auto& tracked : state.devices)
        if (const auto name = tracked.rule() ? tracked.rule()->fixed_name(tracked.device.card) : std::nullopt)
            fixed_names.insert(*name);

    for (auto& tracked : state.devices) {
        if (!tracked.settled)
            continue;
        const Assignment& assignment = tracked.assignment.value();
        const bool still_valid = tracked.rule() && tracked.rule()->name.pattern() == assignment.pattern &&
                                 !(assignment.number && !assignment.keeps() && fixed_names.contains(assignment.name));
        // Its parent may be about to change names. It gets its own number back through the reservation.
        const bool follows_parent = still_valid && tracked.rule()->name.uses(Placeholder::Source::parent);
        if (follows_parent) {
            state.reservations.push_back({tracked.entry()});
            tracked.settled = false;
        } else if (!still_valid) {
            unsettle(state, tracked);
        }
    }
}

void forget_numbers(State& state, const Rules& rules, const Host& host) {
    rename_absent_cards(state, rules, host);
    const Layout layout = lay_out(state, rules, host);
    const auto is_in_doubt = [&](const Assignment& assignment, const Card& card) {
        const GpuLine* line = layout.gpu_line(rules.at(assignment.rule));
        return line && card.pci && !line->is_sure_of(*card.pci);
    };
    for (auto& reservation : state.reservations)
        reservation.provisional =
            reservation.provisional || !is_in_doubt(reservation.entry.assignment, reservation.entry.card);
    std::erase_if(state.reservations, [&](const ReservedName& v) {
        const auto is_replaced = [&](const Slot& slot) { return slot.newcomer && slot.recorded == v.entry.card; };
        return !v.entry.assignment.required || std::ranges::any_of(layout.slots, is_replaced);
    });
    for (auto& tracked : state.devices)
        if (!tracked.assignment || !is_in_doubt(*tracked.assignment, tracked.device.card))
            unsettle(state, tracked);
    state.had_record = false;
    state.settling.timed_out = false;
    std::erase_if(state.warnings, [](const Finding& f) { return f.code == Code::reassigned; });
}

// The provisional reservations whose cards are not there. The others are superseded.
std::vector<ReservedName*> absent_cards(State& state, const Rules& rules, const Machine& machine) {
    const Pairs pairs = find_reservations(state, Kind::physical);
    std::size_t newcomers = 0;
    for (std::size_t d = 0; d < pairs.size(); d++) {
        const DeviceState& tracked = state.devices[d];
        const Rule* rule = rules.match(tracked.device.card, machine);
        const bool is_new = !pairs[d] && !tracked.settled && !tracked.device.sub_device;
        newcomers += is_new && rule && rule->requires_card(tracked.device.card) ? 1U : 0U;
    }
    std::vector<ReservedName*> absent;
    for (std::size_t v = 0; v < state.reservations.size(); v++)
        if (ReservedName& reservation = state.reservations[v]; reservation.provisional) {
            reservation.superseded_at = reservation.entry.card.place();
            if (!contains(pairs, v))
                absent.push_back(&reservation);
        }
    // As when a VM moves to another host.
    return !state.settling.first_done && state.had_record && newcomers >= absent.size() ? std::vector<ReservedName*>{}
                                                                                        : absent;
}

} // namespace

std::vector<FormerName> find_former_names(const Record& record, const Rules& rules, const Machine& machine) {
    std::vector<FormerName> names;
    for (const auto& entry : record.entries)
        if (Assignment assignment = entry.assignment;
            !assignment.keeps() && !renew(assignment, entry.card, rules, machine))
            names.push_back({entry.card, assignment.name});
    for (const auto& other : record.others)
        if (const Rule* rule = rules.match(other.card, machine);
            rule && !rule->name.keeps() && !contains(record.lines, rule->str()))
            names.push_back({other.card, other.name});
    std::ranges::stable_sort(names, [](const auto& a, const auto& b) { return std::is_lt(pci_order(a.card, b.card)); });
    return names;
}

void review_reservations(State& state, const Rules& rules, const Machine& machine) {
    for (auto& reservation : state.reservations)
        if (!renew(reservation.entry.assignment, reservation.entry.card, rules, machine))
            reservation.provisional = true;
    std::erase_if(state.reservations,
                  [](const ReservedName& v) { return v.provisional && !v.entry.assignment.required; });
}

void reopen(State& state, const Rules& rules, const Host& host, Mode mode) {
    review_reservations(state, rules, host.machine);
    review_settled(state, rules, host);
    if (mode == Mode::renumber)
        forget_numbers(state, rules, host);
    state.sort_reservations();
}

void rename_absent_cards(State& state, const Rules& rules, const Host& host) {
    if (std::ranges::none_of(state.reservations, &ReservedName::provisional))
        return;
    state.sort_reservations();
    const auto absent = absent_cards(state, rules, host.machine);
    if (absent.empty())
        return;
    State whole = state;
    for (const ReservedName* reservation : absent)
        whole.devices.push_back({reservation->device(), "", Time{}, reservation->entry.assignment});
    whole.sort_devices();
    assign_names(whole, lay_out(whole, rules, host), rules, host.machine);

    for (ReservedName* reservation : absent) {
        const DeviceState& named = *std::ranges::find(whole.devices, reservation->device(), &DeviceState::device);
        // If its new name is in doubt, it is missed by the old one.
        if (named.is_required())
            reservation->entry.assignment = *named.assignment;
        const auto has_that_name = [&](const Assignment& other) {
            return same_slot(other, reservation->entry.assignment);
        };
        const bool is_taken =
            std::ranges::any_of(
                whole.devices,
                [&](const DeviceState& t) { return &t != &named && t.assignment && has_that_name(*t.assignment); }) ||
            std::ranges::any_of(state.reservations, [&](const ReservedName& v) {
                return v.superseded_at.empty() && has_that_name(v.entry.assignment);
            });
        if (named.rule() && named.rule()->requires_card(named.device.card) && !is_taken)
            reservation->superseded_at.clear();
    }
}

} // namespace rdmaname
