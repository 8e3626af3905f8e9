#include "naming/plan.h"

#include "model/text.h"
#include "naming/assignment.h"
#include "naming/moves.h"
#include "naming/rule_change.h"
#include "naming/settling.h"
#include "naming/stand_ins.h"

#include <unordered_map>

namespace rdmaname {

namespace {

void take_record(State& state, const Record& record, const Rules& rules, const Machine& machine) {
    for (const auto& entry : record.entries)
        state.reservations.push_back({entry, true, ""});
    // A typo must not cost a card its name.
    if (rules.errors.empty())
        review_reservations(state, rules, machine);
    state.accepted_idle = record.accepted_idle;
    state.waivers = record.waivers;
    if (record.gpus > 0)
        state.gpus = std::max(state.gpus.value_or(0), record.gpus);
    state.had_record = !state.reservations.empty();
    state.record_taken = true;
}

void update_device(DeviceState& tracked, const Device& device, Time now) {
    if (device.presence != tracked.device.presence) {
        tracked.presence_since = now;
        // One that comes back is registered anew, and its borrower may have renamed it.
        tracked.registering = device.listed();
        tracked.rename_pending = tracked.rename_pending || device.listed();
    }
    tracked.device = device;
}

// A stand-in that gives way to the card's new device is no loss.
void note_departure(State& state, const DeviceState& tracked, const Host& host, Time now) {
    const Card& card = tracked.device.card;
    const auto succeeds = [&](const Device& d) { return same_address(d.card, card); };
    if (card.kind == Kind::physical && (tracked.device.listed() || std::ranges::none_of(host.devices, succeeds)))
        state.note(now, Code::left, tracked.assignment->name,
                   printable(tracked.assignment->name) + " (" + card.place() + ") is gone");
}

// Makes the state's devices those of the host and their stand-ins, and returns the indexes of the host's new ones.
std::set<std::uint32_t> follow_host(State& state, const Host& host, Time now) {
    const std::vector<Device> stand_ins = find_stand_ins(state, host, now);
    std::unordered_map<std::uint32_t, const Device*> unseen;
    for (const auto* list : {&host.devices, &stand_ins})
        for (const auto& device : *list)
            unseen.emplace(device.index, &device);

    std::vector<DeviceState> present;
    present.reserve(unseen.size());
    std::vector<Assignment> left;
    for (auto& tracked : state.devices) {
        if (const auto node = unseen.extract(tracked.device.index)) {
            update_device(tracked, *node.mapped(), now);
            present.push_back(std::move(tracked));
        } else if (tracked.settled && tracked.assignment) {
            state.reservations.push_back({{tracked.device.card, *tracked.assignment}, false, ""});
            left.push_back(*tracked.assignment);
            note_departure(state, tracked, host, now);
        }
    }
    state.devices = std::move(present);
    for (const Assignment& assignment : left)
        settle_neighbours(state, assignment, now);

    auto& devices = state.devices;
    std::set<std::uint32_t> arrivals;
    for (const auto& [index, device] : unseen) {
        devices.push_back({.device = *device,
                           .first_name = device->name,
                           .arrived = now,
                           .assignment = std::nullopt,
                           .registering = device->listed()});
        if (device->listed())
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

void reopen(State& state, const Rules& rules, const Host& host, Mode mode) {
    if (mode == Mode::renumber) {
        state.reservations.clear();
        state.had_record = false;
        state.gpus.reset();
        state.settling.timed_out = false;
        std::erase_if(state.warnings, [](const Finding& f) { return f.code == Code::reassigned; });
        for (auto& tracked : state.devices)
            tracked.settled = false;
    }
    for (auto& tracked : state.devices)
        tracked.left_unnamed = false;
    review_reservations(state, rules, host.machine);
    review_settled(state, rules, host);
}

// Nobody here can rename it any more, so its name is final.
void settle_lent(State& state, Time now) {
    for (auto& tracked : state.devices)
        if (state.record_taken && tracked.device.presence == Presence::lent && tracked.has_assigned_name())
            settle_device(state, tracked, now);
}

// The kernel keeps names unique across namespaces.
std::vector<std::string> names_out_of_reach(const State& state, const Host& host) {
    std::vector<std::string> names = host.hidden_names;
    for (const auto& tracked : state.unlisted)
        if (tracked.device.presence == Presence::lent)
            names.push_back(tracked.device.name);
    return names;
}

void update_assignments(Plan& plan, const Rules& rules, const Machine& machine, Mode mode) {
    std::vector<std::string> before;
    before.reserve(plan.state.devices.size());
    for (const auto& tracked : plan.state.devices)
        before.push_back(tracked.assignment ? tracked.assignment->name : "");
    plan.conflicts = assign_names(plan.state, plan, rules, machine);
    for (std::size_t d = 0; d < before.size(); d++) {
        DeviceState& tracked = plan.state.devices[d];
        if (tracked.assignment && tracked.assignment->name != before[d])
            tracked.rename_pending = true;
        // GPUs can come one by one, and a number from half of them must not stay on the device.
        if (!tracked.assignment && !before[d].empty() && !plan.gpu_lines.empty() && mode < Mode::apply &&
            tracked.device.name != tracked.first_name)
            tracked.withdrawn_name = tracked.device.name;
        if (tracked.assignment || tracked.withdrawn_name != tracked.device.name)
            tracked.withdrawn_name.clear();
    }
}

// A card that waits for its GPU has no assignment yet, and the GPU keeps names provisional as a card does.
void note_arrivals(Plan& plan, const std::set<std::uint32_t>& arrivals, const Rules& rules, const Host& host,
                   Time now) {
    State& state = plan.state;
    for (const auto& tracked : state.devices) {
        if (!arrivals.contains(tracked.device.index))
            continue;
        const bool for_gpu = std::ranges::any_of(plan.gpu_lines, [&](const GpuLine& l) {
            return !l.rule->optional && l.is_candidate(tracked.device.index);
        });
        if (for_gpu || tracked.assignment)
            note_arrival(state.settling, for_gpu || tracked.assignment->required, now);
    }
    const auto gpus = static_cast<unsigned>(host.topology.gpus.size());
    if (!plan.gpu_lines.empty()) {
        if (state.gpus && gpus > *state.gpus)
            note_arrival(state.settling, true, now);
        state.gpus = std::max(state.gpus.value_or(0), gpus);
    } else if (rules.errors.empty()) {
        state.gpus.reset();
    }
}

// While a line lacks more than was waived, its waivers stay for the time that it lacks no more.
void end_unused_waivers(State& state, const Awaited& awaited) {
    std::erase_if(state.waivers, [&](const Waiver& waiver) {
        return !contains(awaited.waivers, waiver) && !awaited.patterns.contains(waiver.pattern);
    });
}

// The stand-ins leave State::devices, and their matches go with them.
void set_stand_ins_apart(Plan& plan) {
    Matches listed;
    for (std::size_t d = 0; d < plan.matches.size(); d++)
        if (plan.state.devices[d].device.listed())
            listed.push_back(plan.matches[d]);
    plan.matches = std::move(listed);
    split_stand_ins(plan.state);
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
    plan.awaited = find_awaited(state, plan, rules, host);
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
        plan.awaited.missing.clear();
        plan.awaited.functions.clear();
        plan.awaited.patterns.clear();
    }
    settle_due(state, now);
    if (state.settling.done && rules.errors.empty())
        end_unused_waivers(state, plan.awaited);
}

} // namespace

Plan make_plan(const Rules& rules, const Host& host, const Record* record, State state, Time now, Mode mode) {
    join_stand_ins(state);
    // First what happened while nobody was looking: a device that arrives now is too late to move those names.
    settle_due(state, now);
    if (record && !state.record_taken)
        take_record(state, *record, rules, host.machine);
    const auto arrivals = follow_host(state, host, now);
    settle_lent(state, now);
    if (mode >= Mode::apply && rules.errors.empty())
        reopen(state, rules, host, mode);

    Plan plan;
    static_cast<Matching&>(plan) = match_devices(state, rules, host);
    plan.state = std::move(state);
    plan.state.lacks_numa_nodes = false;
    update_assignments(plan, rules, host.machine, mode);
    note_arrivals(plan, arrivals, rules, host, now);
    settle(plan, rules, host, now, mode);

    set_stand_ins_apart(plan);
    auto moves = plan_moves(plan.state, names_out_of_reach(plan.state, host), mode, now);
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

State accepted(const Plan& plan, const Host& host, Time now, bool waive) {
    State state = plan.state;
    join_stand_ins(state);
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
        if (was_expected(function) && !has_stand_in(state, function.pci))
            idle.push_back(function.pci);

    settle_on_request(state, now);
    split_stand_ins(state);
    state.accepted_idle = std::move(idle);
    if (waive)
        append(state.waivers, plan.awaited.waivable);
    if (state.gpus)
        state.gpus = static_cast<unsigned>(host.topology.gpus.size());
    state.settling.timed_out = false;
    state.settling.awaited_functions.clear();
    state.reservations.clear();
    state.warnings.clear();
    state.note(now, Code::accepted, "", "the present hardware is the baseline");
    return state;
}

bool needs_idle_functions(const State& state, const std::vector<Device>& devices) {
    const auto new_card = [&](const Device& d) { return d.card.kind == Kind::physical && !state.find(d.index); };
    const auto may_need_stand_in = [&](const DeviceState& t) {
        return t.device.card.kind == Kind::physical && std::ranges::count(devices, t.device.index, &Device::index) == 0;
    };
    return !state.settling.done || !state.settling.awaited_functions.empty() ||
           std::ranges::any_of(devices, new_card) || std::ranges::any_of(state.devices, may_need_stand_in) ||
           std::ranges::any_of(state.unlisted, may_need_stand_in);
}

} // namespace rdmaname
