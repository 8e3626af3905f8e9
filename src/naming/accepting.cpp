#include "naming/accepting.h"

#include "model/text.h"
#include "naming/settling.h"
#include "naming/stand_ins.h"

namespace rdmaname {
namespace {

// Also the function of a recorded card that is dead but still on the bus.
bool was_expected(const PciFunction& function, const Plan& plan) {
    const State& state = plan.state;
    const auto is_of_its_kind = [&](const DeviceState& t) {
        return t.assignment && t.device.card.pci_id == function.pci_id;
    };
    return !has_stand_in(state, function.pci) &&
           (contains(plan.awaited.functions, function) || contains(state.accepted_idle, function.pci) ||
            contains(plan.slots, function.pci, &Slot::place) || std::ranges::any_of(state.devices, is_of_its_kind));
}

// A function that has never had a device may leave its place to the spare beside it.
bool has_a_spare(const Slot& slot, const Layout& layout) {
    const GpuLine* line = layout.gpu_line(slot.rule);
    const GpuGroup* group = line && slot.place && !slot.recorded ? line->pairing.group_of(*slot.place) : nullptr;
    return group && !group->spares.empty();
}

} // namespace

State accepted(const Plan& plan, const Host& host, Time now, Acceptance acceptance) {
    std::vector<Slot> staying;
    std::ranges::copy_if(plan.slots, std::back_inserter(staying), [&](const Slot& slot) {
        return slot.is_lacking() && (acceptance == Acceptance::waive || (slot.is_demanded && !has_a_spare(slot, plan)));
    });

    State state = plan.state;
    settle_on_request(state, now);
    std::erase_if(state.reservations,
                  [&](const ReservedName& v) { return !contains(staying, v.entry.card, &Slot::recorded); });
    state.accepted_idle.clear();
    for (const auto& function : host.idle)
        if (was_expected(function, plan) && !contains(staying, function.pci, &Slot::place))
            state.accepted_idle.push_back(function.pci);
    std::erase_if(state.waivers, [&](const Waiver& waiver) {
        const auto has_it = [&](const DeviceState& t) {
            return plan.state.waiver_of(t.device) && *plan.state.waiver_of(t.device) == waiver;
        };
        const auto is_its = [&](const Slot& s) {
            return waiver.is_for(s.assignment.name, s.place ? s.place->str() : "");
        };
        return waiver.kind == Waiver::Kind::device && std::ranges::none_of(plan.state.devices, has_it) &&
               std::ranges::none_of(staying, is_its);
    });

    const auto& gpus = host.topology.gpus;
    const auto finds_them_usual = [&](const GpuLine& l) {
        return !l.has_cards || l.rule->is_usual_gpu_count(gpus.size());
    };
    for (const auto& lack : plan.awaited.lacks)
        if (acceptance == Acceptance::waive && lack.waiver && !lack.is_waived)
            state.waivers.push_back(*lack.waiver);
    if (acceptance == Acceptance::forget && state.gpus && std::ranges::all_of(plan.gpu_lines, finds_them_usual))
        state.gpus = {static_cast<unsigned>(gpus.size()), gpus};
    state.settling.timed_out = false;
    state.settling.awaited_functions.clear();
    state.warnings.clear();
    state.former_names.clear();
    state.note(now, Code::accepted, "", "the present hardware is the baseline");
    return state;
}

void add_waiver(State& state, const Waiver& waiver, Time now) {
    state.waivers.push_back(waiver);
    state.note(now, Code::accepted, waiver.name, printable(waiver.name) + " is waived");
}

void end_waiver(State& state, const Device& device, Time now) {
    const Waiver* waiver = state.waiver_of(device);
    if (!waiver)
        return;
    std::erase(state.waivers, Waiver{*waiver});
    state.note(now, Code::returned, device.name, printable(device.name) + " (" + device.card.place() + ") works again");
}

} // namespace rdmaname
