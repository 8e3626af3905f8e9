#include "naming/settling.h"

#include "model/driver_table.h"
#include "model/identity.h"
#include "model/text.h"

namespace rdmaname {
namespace {

using Phase = Settling::Phase;

bool is_provisional(const Slot& slot) {
    return slot.assignment && !slot.settled && !slot.is_absent();
}

bool has_remembered_name(const Slot& slot) {
    return slot.remembered && slot.assignment && same_slot(slot.remembered->assignment, *slot.assignment);
}

// Address and GUID must both match: with only one of them, the name's owner may be yet to come.
bool is_back(const Slot& slot) {
    return has_remembered_name(slot) && !slot.remembered->is_outdated && !slot.remembered->has_lapsed &&
           identity_of(slot.card(), slot.remembered->card) == Identity::same;
}

// Devices that are not required have a quiet period of their own: a batch of VFs is numbered in order whatever the
// order it comes in, and holds up nothing else.
Time device_due(const State& state, const Slot& slot) {
    if (slot.is_required() || is_back(slot))
        return slot.arrived;
    return std::min(slot.arrived + settle_timeout, state.settling.last_optional + quiet_period);
}

void note_outcome(State& state, const Slot& slot, Time when, bool has_moved) {
    const Card& card = slot.card();
    const std::string& name = slot.assignment->name;
    const std::string shown = printable(name);
    const bool hot_plugged = state.settling.first_done && slot.arrived > *state.settling.first_done;
    if (!slot.remembered && (hot_plugged || state.had_record))
        state.note(when, Code::added, name, shown + " (" + card.place() + ") is new");
    if (!has_remembered_name(slot))
        return;

    const Card& old = slot.remembered->card;
    const Identity identity = identity_of(card, old);
    if (identity == Identity::replaced && old.guid.known()) {
        state.note(when, Code::replaced, name,
                   "the adapter of " + shown + " (" + card.place() +
                       ") was replaced, and the name is kept; its GUID is " + card.guid.str() + " in place of " +
                       old.guid.str());
    } else if (old.pci == card.pci) {
        if (hot_plugged && (!slot.remembered->is_from_record || slot.is_required()))
            state.note(when, Code::returned, name, shown + " (" + card.place() + ") is back");
    } else if (identity == Identity::moved || has_moved || !slot.is_required()) {
        state.note(when, Code::moved, name, shown + " is at " + card.place() + ", not " + old.place());
    } else {
        const std::string message =
            shown + " was the adapter at " + old.place() + " and is now another one, at " + card.place();
        state.note(when, Code::reassigned, name, message);
        state.warn({Code::reassigned,
                    Severity::warning,
                    name,
                    message,
                    {"Check that jobs still use the right adapter, then run 'rdmaname accept'.", Remedy::accept}});
    }
}

// Whether names are becoming final for the first time in this boot, and no required card of the record is here.
bool is_on_other_hardware(const State& state) {
    return !state.settling.first_done && std::ranges::none_of(state.present(), [](const Slot* s) {
        return s->is_required() && s->remembered && s->remembered->is_from_record &&
               identity_of(s->card(), s->remembered->card) != Identity::unrelated;
    });
}

void settle_slot(State& state, Slot& slot, Time when, bool has_moved = false) {
    if (!is_provisional(slot))
        return;
    // VFs come and go by the hundred, and that is no news.
    if (slot.card().kind == Kind::physical && slot.device.listed())
        note_outcome(state, slot, when, has_moved);
    slot.remembered.reset();
    if (!slot.has_broken_device())
        slot.waiver.reset();
    slot.settled = true;
}

// What the plans have worked out for absent cards becomes final too, and a card that has lost its name forgets it.
void settle_memories(State& state) {
    for (auto& slot : state.slots) {
        if (!slot.remembered || slot.remembered->has_lapsed)
            continue;
        if (!slot.assignment && (slot.is_absent() || slot.card().kind == Kind::physical)) {
            slot.remembered.reset();
        } else if (slot.is_absent()) {
            slot.remembered->assignment = slot.entry().assignment;
            slot.remembered->is_outdated = false;
        }
    }
    state.tidy();
}

bool may_require_a_card(const Rule& rule, const Machine& machine) {
    const Card physical;
    return !rule.optional && !rule.is_inapplicable(machine) &&
           std::ranges::all_of(rule.conditions,
                               [&](const Condition& c) { return c.key() != "kind" || c.holds(physical, machine); });
}

// A further GPU would shift the numbers, and a DMA function that is late would move its card.
bool is_fully_populated(const GpuRule& gpu_rule, const Plan& plan, const Host& host) {
    const auto has_its_place = [&](const Slot* slot) {
        const Card& card = slot->card();
        const DataDirect* tie = host.topology.data_direct_of(card.pci.value());
        return !may_have_data_direct(card.pci_id) || (tie && tie->dma_function);
    };
    return gpu_rule.pairing.is_paired() && plan.gpus.size() == std::ranges::max(gpu_rule.rule->gpu_counts) &&
           std::ranges::all_of(gpu_rule.candidates_in(plan.state), has_its_place);
}

bool is_closed(const Rule& rule, const Plan& plan, const Host& host) {
    const auto present = plan.state.present();
    const auto devices = static_cast<std::size_t>(
        std::ranges::count_if(present, [&](const Slot* s) { return s->rule == &rule && s->is_required(); }));
    const auto has_a_card = [&](const PciAddress& address) {
        return contains(present, address, [](const Slot* s) { return s->card().pci; });
    };
    // A shipped rule that names nothing here is for another machine. Azure's InfiniBand cards may still come after its
    // other functions, unless a local rule has taken them.
    if (devices == 0 && rule.shipped)
        return rule.positions.empty() || std::ranges::any_of(rule.positions, has_a_card);
    if (const GpuRule* gpu_rule = plan.gpu_rule(&rule))
        return !rule.expect.empty() && devices == rule.expect.back() && is_fully_populated(*gpu_rule, plan, host);
    if (!rule.positions.empty())
        return std::ranges::all_of(rule.positions, has_a_card);
    // A single number in `expect` is only a minimum, so more cards may come.
    return rule.name.is_plain() && !rule.name.keeps() ? devices == 1
                                                      : rule.expect.size() > 1 && devices == rule.expect.back();
}

} // namespace

Time hardware_due(const Settling& settling) {
    return settling.phase == Phase::awaiting ? settling.deadline
                                             : std::min(settling.deadline, settling.last_required + quiet_period);
}

void note_required_arrival(Settling& settling, Time now) {
    if (settling.done() || (settling.phase == Phase::unplanned && settling.deadline < now + quiet_period))
        settling.deadline = now + settle_timeout;
    settling.phase = Phase::quiet;
    settling.last_required = now;
}

bool agrees_with_record(const State& state) {
    bool is_remembered = state.had_record;
    for (const Slot* slot : state.present()) {
        const bool was_required = slot->remembered && slot->remembered->assignment.required && slot->device.listed();
        if (slot->settled || !(slot->is_required() || was_required))
            continue;
        if (!is_back(*slot))
            return false;
        is_remembered = true;
    }
    return is_remembered;
}

void settle_hardware(State& state, Time when) {
    const bool has_moved = is_on_other_hardware(state);
    for (auto& slot : state.slots)
        if (slot.is_required())
            settle_slot(state, slot, when, has_moved);
    settle_memories(state);
    state.settling.phase = Phase::done;
    state.settling.first_done = state.settling.first_done.value_or(when);
    state.settling.last_done = when;
}

void settle_on_request(State& state, Time now) {
    const auto notes = state.notes;
    settle_hardware(state, now);
    for (auto& slot : state.slots)
        settle_slot(state, slot, now);
    state.notes = notes;
}

void settle_neighbours(State& state, const Assignment& left, Time when) {
    const bool has_moved = is_on_other_hardware(state);
    for (auto& slot : state.slots)
        if (left.number && is_provisional(slot) && slot.assignment->pattern == left.pattern)
            settle_slot(state, slot, when, has_moved);
}

void settle_in_other_netns(State& state, Time now) {
    for (auto& slot : state.slots)
        if (state.record_taken && slot.device.presence == Presence::in_other_netns && slot.has_assigned_name())
            settle_slot(state, slot, now);
}

void settle_due(State& state, Time now) {
    if (!state.record_taken || state.settling.phase == Phase::unplanned)
        return;
    if (!state.settling.done()) {
        if (now < hardware_due(state.settling))
            return;
        state.settling.timed_out = state.settling.timed_out || state.settling.phase == Phase::awaiting;
        settle_hardware(state, hardware_due(state.settling));
    }
    for (auto& slot : state.slots)
        if (is_provisional(slot) && now >= device_due(state, slot))
            settle_slot(state, slot, now);
    settle_memories(state);
}

std::optional<Time> next_due(const State& state, Time now) {
    if (!state.record_taken)
        return std::nullopt;
    std::optional<Time> due;
    const auto add = [&](Time time) { due = std::min(due.value_or(time), time); };
    if (!state.settling.done())
        add(hardware_due(state.settling));
    for (const auto& slot : state.slots) {
        if (state.settling.done() && is_provisional(slot))
            add(device_due(state, slot));
        if (slot.displaced == Slot::Displaced::until_udev_is_done && slot.device.listed())
            add(slot.arrived + udev_timeout);
        if (is_left_to_its_renamer(slot, now))
            add(*slot.renamed_at + repair_delay);
        if (slot.device.presence == Presence::reregistering)
            add(slot.presence_since + reregistration_timeout);
    }
    return due;
}

bool leaves_no_name_open(const Plan& plan, const Rules& rules, const Host& host) {
    return rules.errors.empty() && std::ranges::any_of(plan.state.present(), &Slot::is_required) &&
           std::ranges::all_of(rules.list, [&](const Rule& rule) {
               return !may_require_a_card(rule, host.machine) || is_closed(rule, plan, host);
           });
}

} // namespace rdmaname
