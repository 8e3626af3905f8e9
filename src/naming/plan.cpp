#include "naming/plan.h"

#include "model/text.h"
#include "naming/moves.h"
#include "naming/rule_change.h"
#include "naming/settling.h"

#include <unordered_map>

namespace rdmaname {

namespace {

void take_record(State& state, const Record& record, const Rules& rules, const Dmi& dmi) {
    for (const auto& entry : record.entries)
        state.reservations.push_back({entry, true, ""});
    // A typo must not cost a card its name.
    if (rules.errors.empty())
        review_reservations(state, rules, dmi);
    state.accepted_idle = record.accepted_idle;
    state.had_record = !state.reservations.empty();
    state.record_taken = true;
}

// Makes the state's devices those of the host, and returns the indexes of the new ones.
std::set<std::uint32_t> follow_host(State& state, const Host& host, Time now) {
    std::unordered_map<std::uint32_t, const Device*> unseen;
    for (const auto& device : host.devices)
        unseen.emplace(device.index, &device);

    std::vector<DeviceState> present;
    present.reserve(host.devices.size());
    std::vector<Assignment> left;
    for (auto& tracked : state.devices) {
        if (const auto node = unseen.extract(tracked.device.index)) {
            tracked.device = *node.mapped();
            present.push_back(std::move(tracked));
        } else if (tracked.settled && tracked.assignment) {
            const Card& card = tracked.device.card;
            state.reservations.push_back({{card, *tracked.assignment}, false, ""});
            left.push_back(*tracked.assignment);
            if (card.kind == Kind::physical)
                state.note(now, Code::left, tracked.assignment->name,
                           printable(tracked.assignment->name) + " (" + card.place() + ") is gone");
        }
    }
    state.devices = std::move(present);
    for (const Assignment& assignment : left)
        settle_neighbours(state, assignment, now);

    auto& devices = state.devices;
    std::set<std::uint32_t> arrivals;
    for (const auto& [index, device] : unseen) {
        devices.push_back({.device = *device, .first_name = device->name, .arrived = now, .assignment = std::nullopt});
        arrivals.insert(index);
    }

    const auto before = [](const DeviceState& a, const DeviceState& b) {
        const auto order = pci_order(a.device.card, b.device.card);
        return std::is_eq(order) ? a.device.index < b.device.index : std::is_lt(order);
    };
    if (!std::is_sorted(devices.begin(), devices.end(), before))
        std::sort(devices.begin(), devices.end(), before);
    return arrivals;
}

void reopen(State& state, const Rules& rules, const Dmi& dmi, Mode mode) {
    if (mode == Mode::renumber) {
        state.reservations.clear();
        state.had_record = false;
        std::erase_if(state.warnings, [](const Finding& f) { return f.code == Code::reassigned; });
        for (auto& tracked : state.devices)
            tracked.settled = false;
    }
    review_reservations(state, rules, dmi);
    review_settled(state, rules, dmi);
}

void update_assignments(Plan& plan, bool rules_broken) {
    std::vector<std::string> before;
    before.reserve(plan.state.devices.size());
    for (const auto& tracked : plan.state.devices)
        before.push_back(tracked.assignment ? tracked.assignment->name : "");

    plan.conflicts = assign_names(plan.state, plan.matches, rules_broken);

    for (std::size_t d = 0; d < before.size(); d++)
        if (DeviceState& tracked = plan.state.devices[d]; tracked.assignment && tracked.assignment->name != before[d])
            tracked.rename_pending = true;
}

// What an admin orders is no news to them, so this leaves no notes. That a name went to another card is.
void settle_on_request(State& state, Time now) {
    const auto notes = state.notes;
    settle_hardware(state, now);
    for (auto& tracked : state.devices)
        settle_device(state, tracked, now);
    state.notes = notes;
}

// A record of required cards says that the idle functions beside them were not needed last time.
bool record_excuses(const Awaited& awaited, const State& state) {
    return awaited.missing.empty() ||
           (awaited.only_functions && state.had_record && !state.settling.gave_up && !awaited.patterns.empty());
}

void settle(Plan& plan, const Rules& rules, const Host& host, Time now, Mode mode) {
    State& state = plan.state;
    // New rules may require cards that the old ones did not.
    if (mode >= Mode::apply)
        state.settling.awaited_functions = host.idle;
    plan.awaited = find_awaited(state, plan.matches, rules, host);
    state.settling.begun = true;
    state.settling.awaiting = !plan.awaited.missing.empty();
    state.settling.awaited_functions = plan.awaited.functions;
    if (!state.record_taken)
        return;

    if (mode >= Mode::apply && (state.settling.done || !state.settling.awaiting)) {
        settle_on_request(state, now);
    } else if (!state.settling.done && record_excuses(plan.awaited, state) && agrees_with_record(state)) {
        settle_hardware(state, now);
        state.settling.awaited_functions.clear();
        plan.awaited = {};
    }
    settle_due(state, now);
}

} // namespace

Plan make_plan(const Rules& rules, const Host& host, const Record* record, State state, Time now, Mode mode) {
    // First what happened while nobody was looking: a device that arrives now is too late to move those names.
    settle_due(state, now);
    if (record && !state.record_taken)
        take_record(state, *record, rules, host.dmi);
    const auto arrivals = follow_host(state, host, now);
    if (mode >= Mode::apply && rules.errors.empty())
        reopen(state, rules, host.dmi, mode);

    Plan plan;
    plan.matches = match_devices(state, rules, host.dmi);
    plan.state = std::move(state);
    update_assignments(plan, !rules.errors.empty());
    for (const auto& tracked : plan.state.devices)
        if (tracked.assignment && arrivals.contains(tracked.device.index))
            note_arrival(plan.state.settling, tracked.assignment->required, now);
    settle(plan, rules, host, now, mode);

    auto moves = plan_moves(plan.state, host.hidden_names, mode, now);
    plan.renames = std::move(moves.steps);
    append(plan.conflicts, moves.conflicts);
    return plan;
}

std::string Plan::rule_of(std::size_t d) const {
    if (const auto& assignment = state.devices[d].assignment)
        return assignment->rule;
    return matches[d] ? matches[d]->origin : "";
}

std::string Plan::target_of(std::size_t d) const {
    const Device& device = state.devices[d].device;
    const auto last =
        std::find_if(renames.rbegin(), renames.rend(), [&](const Rename& r) { return r.index == device.index; });
    return last == renames.rend() ? device.name : last->to.str();
}

State after_renames(const Plan& plan) {
    State state = plan.state;
    for (std::size_t d = 0; d < state.devices.size(); d++) {
        DeviceState& tracked = state.devices[d];
        tracked.device.name = plan.target_of(d);
        tracked.rename_pending =
            tracked.rename_pending && tracked.assignment && tracked.assignment->name != tracked.device.name;
    }
    return state;
}

State accepted(const Plan& plan, const Host& host, Time now) {
    State state = plan.state;
    // Also the function of a recorded card that is dead but still on the bus.
    const auto was_expected = [&](const PciFunction& function) {
        const auto of_its_kind = [&](const DeviceState& t) {
            return t.assignment && t.device.card.pci_id == function.pci_id;
        };
        const auto its_entry = [&](const ReservedName& v) { return v.entry.card.pci == function.pci; };
        return contains(plan.awaited.functions, function) || contains(state.accepted_idle, function.pci) ||
               std::ranges::any_of(state.devices, of_its_kind) || std::ranges::any_of(state.reservations, its_entry);
    };
    std::vector<PciAddress> idle;
    for (const auto& function : host.idle)
        if (was_expected(function))
            idle.push_back(function.pci);

    settle_on_request(state, now);
    state.accepted_idle = std::move(idle);
    state.settling.awaited_functions.clear();
    state.reservations.clear();
    state.warnings.clear();
    state.note(now, Code::accepted, "", "the present hardware is the baseline");
    return state;
}

bool needs_idle_functions(const State& state, const std::vector<Device>& devices) {
    const auto new_card = [&](const Device& d) { return d.card.kind == Kind::physical && !state.find(d.index); };
    return !state.settling.done || !state.settling.awaited_functions.empty() || std::ranges::any_of(devices, new_card);
}

} // namespace rdmaname
