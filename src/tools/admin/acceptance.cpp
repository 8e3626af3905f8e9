#include "admin/acceptance.h"

#include "engine/reconcile.h"
#include "monitor/recorder.h"
#include "monitor/steady_reading.h"
#include "naming/presence.h"
#include "naming/settling.h"
#include "naming/waivers.h"
#include "ports/selection.h"
#include "system/failure.h"
#include "system/log.h"
#include "verdict/changes.h"
#include "verdict/missing.h"
#include "verdict/usability.h"

namespace rdmaname {
namespace {

// The function of a recorded card that is dead but still on the bus counts as expected too.
bool was_expected(const PciFunction& function, const State& state) {
    const auto is_like_it = [&](const Slot& s) {
        return s.assignment && (s.is_absent() ? s.card().pci == function.pci : s.card().pci_id == function.pci_id);
    };
    return !has_unlisted_card(state, function.pci) &&
           (contains(state.settling.awaited_functions, function) || contains(state.accepted_deviceless, function.pci) ||
            std::ranges::any_of(state.slots, is_like_it));
}

// A card that has no rule knows its GPUs only by their positions, which change with the list.
void forget_absent_gpus(State& state, const std::vector<PciEndpoint>& known, const Topology& topology) {
    state.gpus = {static_cast<unsigned>(topology.gpus.size()), topology.gpus};
    for (auto& slot : state.slots)
        if (slot.assignment)
            slot.assignment->gpus = topology.numbers_now(slot.assignment->gpus, known);
}

// A function that has never had a device may leave its place to the spare beside it.
bool has_a_spare(const Slot& slot, const Plan& plan) {
    const GpuRule* gpu_rule = plan.gpu_rule(slot.rule);
    const auto& place = slot.card().pci;
    const GpuGroup* group = gpu_rule && place && !slot.remembered ? gpu_rule->pairing.group_of(*place) : nullptr;
    return group && !group->spares.empty();
}

// Returns the job port that must be active for the device to count as working. A port that is down is preferred.
std::optional<unsigned> port_to_watch(const Listing& listing, const ListedDevice& listed) {
    const Selection selection = select_job_ports(listing);
    const Selection::Item* item = selection.find(listed.name());
    if (!item)
        return std::nullopt;
    for (const auto& port : listed.details.ports)
        if (contains(item->ports, port.number) && !port.active())
            return port.number;
    return item->ports.front();
}

// Returns waivers for the devices that only the baseline reports as missing.
std::vector<Waiver> waivers_by_baseline(const Inspection& context) {
    const auto [observation, baseline, last_boot] = gather_evidence(context);
    return waivers_for_what_is_gone(baseline, observation);
}

// Returns nothing if the device is waived already.
std::optional<Waiver> waiver_by_name(const PortName& asked, const Inspection& context, Adapters& adapters) {
    const std::string& name = asked.device;
    const State& state = context.plan.state;
    for (const auto& slot : state.slots)
        if (slot.is_missing() && slot.assignment->name == name && waiver_for(slot, state))
            return slot.waiver ? std::nullopt : waiver_for(slot, state);
    Listing listing = adapters.list(context);
    const ListedDevice* listed = listing.find(name);
    if (listed && listed->waived)
        return std::nullopt;
    for (const auto& waiver : listed ? std::vector<Waiver>{} : waivers_by_baseline(context))
        if (waiver.card_or_device()->name == name)
            return contains(state.waivers, waiver) ? std::nullopt : std::optional{waiver};
    if (!listed || listed->device.sub_device)
        throw Failure{"there is no device " + quote(name) + " to waive; 'rdmaname list' shows the names"};

    if (asked.port && !contains(listed->details.ports, *asked.port, &Port::number))
        throw Failure{fmt::format("{} has no port {}", printable(name), *asked.port)};

    adapters.read_states(listing, {name}, {});
    const Card& card = listed->device.card;
    const waived::Device device{
        {name, card.pci ? card.place() : ""}, card.guid, asked.port ? asked.port : port_to_watch(listing, *listed)};
    const std::vector<ProbeRequest> requests{{name, device.port}};
    if (!listed->details.hung && !adapters.probe(requests).front())
        throw Failure{printable(name) + " opens, and has no job port that is down, so there is nothing to waive"};
    return Waiver{"", device};
}

// Takes the present hardware as the baseline.
State accepted(const Plan& plan, const Host& host, Time now, Acceptance acceptance) {
    const bool waives = acceptance == Acceptance::waive;
    State state = plan.state;
    std::erase_if(state.slots, [&](const Slot& slot) {
        const bool is_missing = slot.is_required() && !slot.is_passed_through;
        return slot.is_absent() && !(is_missing && (waives || (slot.is_demanded && !has_a_spare(slot, plan))));
    });
    const auto has_slot = [&](auto test) {
        return std::ranges::any_of(state.slots, [&](const Slot& s) { return s.is_absent() && test(s); });
    };

    state.accepted_deviceless.clear();
    for (const auto& function : host.deviceless)
        if (was_expected(function, plan.state) &&
            !has_slot([&](const Slot& s) { return s.card().pci == function.pci; }))
            state.accepted_deviceless.push_back(function.pci);
    std::erase_if(state.waivers, [&](const Waiver& waiver) {
        const auto* device = waiver.as<waived::Device>();
        return device && !has_slot([&](const Slot& s) { return device->is(s.assignment->name, s.place()); });
    });
    for (const auto& slot : state.slots)
        if (const auto waiver = waives && slot.is_awaited() ? waiver_for(slot, state) : std::nullopt)
            state.waivers.push_back(*waiver);
    for (const auto& shortfall : plan.shortfalls)
        if (waives && shortfall.waiver && !shortfall.is_waived)
            state.waivers.push_back(*shortfall.waiver);

    if (!waives && state.gpus && plan.is_usual_gpu_count(host.topology.gpus.size()))
        forget_absent_gpus(state, plan.gpus, host.topology);
    settle_on_request(state, now);
    state.settling.timed_out = false;
    state.settling.awaited_functions.clear();
    state.warnings.clear();
    state.renew_baseline(waives ? Renewal::names : Renewal::hardware);
    state.note(now, Code::accepted, "", "the present hardware is accepted");
    return state;
}

} // namespace

DeviceWaivers ask_devices(const Inspection& context, Adapters& adapters, const AcceptRequest& request) {
    DeviceWaivers waivers;
    const State& state = context.plan.state;
    for (const auto& slot : state.slots)
        if (const auto check = check_of(slot); check && check->is_waived && !adapters.probe({check->request}).front())
            waivers.ended.push_back(slot.device.index);
    for (const auto& name : request.names)
        if (const auto waiver = waiver_by_name(name, context, adapters); waiver && !contains(waivers.begun, *waiver))
            waivers.begun.push_back(*waiver);
    return waivers;
}

State state_after(const AcceptRequest& request, const DeviceWaivers& waivers, const Inspection& context) {
    State state = request.names.empty() ? accepted(context.plan, context.host, context.now, request.acceptance)
                                        : context.plan.state;
    if (request.names.empty() && request.acceptance == Acceptance::waive)
        append(state.waivers, waivers_by_baseline(context));
    for (const std::uint32_t index : waivers.ended)
        end_waiver(state, index, context.now);
    for (const auto& waiver : waivers.begun) {
        state.waivers.push_back(waiver);
        const std::string& name = waiver.card_or_device()->name;
        state.note(context.now, Code::accepted, name, printable(name) + " is waived");
    }
    return state;
}

std::string accept_hardware(const Paths& paths, Kernel& kernel, Adapters& adapters, const AcceptRequest& request) {
    // A card that is still re-registering when `verify` would have given up on it is missing.
    const PlanRequest reading{.reregistration_deadline = read_consistently(paths, kernel).host.reregistration_deadline};
    // Reconcile first, so that the warning about a damaged record is among those that are accepted.
    const Inspection before = rename_and_record(paths, kernel, [&](const Lock& lock) {
                                  return reconcile(lock, paths, kernel, reading);
                              }).value();
    if (before.inactive())
        throw Failure{"no rules are in force, so there is nothing to accept; see 'rdmaname verify'"};
    before.require_record(paths);
    // Cards that are about to come would be forgotten for good.
    if (before.host.drivers.are_loading())
        throw Failure{"nothing is accepted now, since " + what_is_loading(before.host.drivers) +
                      "; run 'rdmaname wait' first"};
    if (!before.rules->errors.empty()) {
        log_error("nothing is accepted while the rules in force have an error");
        return {};
    }

    const DeviceWaivers waivers = ask_devices(before, adapters, request);
    if (record_was_reset(paths))
        log_warning("after 'rdmaname reset' nothing is recorded until the next boot");
    const auto accept = [&](const Lock& lock) {
        Inspection context = inspect(paths, reconcile(lock, paths, kernel, reading), Systemd::skip);
        store_state(lock, paths, context, state_after(request, waivers, context));
        return reconcile(lock, paths, kernel, reading);
    };
    return rename_and_record(paths, kernel, accept).value().stored_state.value().record_problem;
}

} // namespace rdmaname
