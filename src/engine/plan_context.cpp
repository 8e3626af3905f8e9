#include "engine/plan_context.h"

#include "engine/inventory.h"
#include "store/applying.h"
#include "store/rule_directories.h"
#include "system/failure.h"
#include "system/machine.h"
#include "system/mounts.h"
#include "system/sysfs.h"

namespace rdmaname {

namespace {

Snapshot snapshot_for(const Paths& paths, const std::optional<Snapshot>& stored, const PlanRequest& request) {
    if (stored && !request.rule_files)
        return *stored;
    return {.held = false,
            .applied = request.rule_files.has_value(),
            .machine = stored && stored->machine ? stored->machine : machine_identity(paths),
            .files = request.rule_files ? *request.rule_files : read_rule_files(paths)};
}

// When ib_core is loaded again, its indexes start again and belong to other devices.
void retire_indexes(State& state) {
    constexpr std::uint32_t never_used = 1U << 31;
    for (auto* list : {&state.devices, &state.unlisted})
        for (auto& tracked : *list)
            tracked.device.index |= never_used;
}

// A reader cannot see the lock, so it gives a writer this long. Past that, the writer was killed and the names are
// wrong.
constexpr Time longest_write = std::chrono::seconds{3};

bool writer_is_at_work(const Paths& paths, const PlanContext& context) {
    const auto& stored = context.stored_state;
    if (load_state(paths) != stored || load_snapshot(paths) != context.stored_snapshot)
        return true;
    const auto is_pending = [&](const Rename& rename) {
        const DeviceState* tracked = stored->state.find(rename.index);
        return tracked && tracked->rename_pending;
    };
    return stored && context.now < stored->written + longest_write &&
           (is_applying(paths) || std::ranges::any_of(context.plan.renames, is_pending));
}

// A card that has its final name already is back, after a bond, a loan or a driver reload, and udev has yet to run.
bool writer_is_due(const PlanContext& context) {
    const auto is_just_back = [&](const Rename& rename) {
        const DeviceState* tracked = context.plan.state.find(rename.index);
        return tracked->settled && std::max(tracked->arrived, tracked->presence_since) == context.now;
    };
    return context.stored_state && !context.host.confined && std::ranges::any_of(context.plan.renames, is_just_back);
}

// Whether the plan would change a name that stood in this boot before /run/rdmaname was lost. udev's database
// remembers. It also keeps entries under the kernel's names, which by now are those of other devices.
bool renames_live_devices(const Paths& paths, const PlanContext& context) {
    const auto record_of = [&](const Device& device) {
        const bool may_be_stale = DeviceName::is_kernel_name(device.name) || device.card.kind == Kind::software;
        return may_be_stale ? UdevRecord::none : udev_record_of(paths, device.name);
    };
    const auto is_live = [&](const Rename& r) {
        return record_of(context.plan.state.find(r.index)->device) != UdevRecord::none;
    };
    return std::ranges::any_of(context.plan.renames, is_live) &&
           std::ranges::any_of(context.host.devices,
                               [&](const Device& d) { return record_of(d) == UdevRecord::named; });
}

void read_host(const Paths& paths, Kernel& kernel, const PlanRequest& request, const State& state,
               PlanContext& context) {
    Host& host = context.host;
    // Asking the kernel would load ib_core on a host that has no use for it.
    Host inventory = context.generation == 0 ? Host{} : take_inventory(paths, kernel, state, host.confined);
    host.devices.clear();
    host.withheld.clear();
    for (auto& device : inventory.devices)
        (!host.confined || !request.as_given || may_open(paths, device) ? host.devices : host.withheld)
            .push_back(std::move(device));
    host.unlisted = std::move(inventory.unlisted);
    host.hidden_names = std::move(inventory.hidden_names);
    append(host.hidden_names, request.hidden_names);
    host.transit_is_loss = request.transit_is_loss;
    host.machine = {read_dmi(paths, context.rules->dmi_fields()),
                    context.rules->asks_for_cpus() ? std::optional{count_cpus(paths)} : std::nullopt};

    const bool with_topology = request.with_topology || context.rules->has_gpu_line(host.machine);
    if (!with_topology && (host.confined || !(request.for_report || needs_idle_functions(state, host.devices))))
        return;
    auto devices = host.devices;
    append(devices, host.unlisted);
    PciBus bus = read_pci_bus(paths, devices, with_topology);
    host.topology = std::move(bus.topology);
    if (!host.confined)
        host.idle = std::move(bus.idle);
}

bool is_in_container(const Paths& paths, const PlanContext& context) {
    return has_own_pid_namespace(paths) || (!context.stored_state && is_out_of_udevs_reach(paths));
}

// `context` has its snapshot.
void plan_with_snapshot(const Paths& paths, Kernel& kernel, const PlanRequest& request, PlanContext& context) {
    State state = context.stored_state && !context.inactive() ? context.stored_state->state : State{};
    if (!context.inactive() && (request.for_report || !state.record_taken) &&
        (state.record_taken || var_is_mounted(paths)))
        context.record = load_record(paths, context.snapshot.machine);
    if (const auto& pinned = context.valid_record().shipped; pinned && !state.record_taken && !context.snapshot.applied)
        context.snapshot.files.shipped = *pinned;
    context.rules = std::make_shared<const Rules>(context.switched_off ? Rules{} : parse_rules(context.snapshot.files));

    context.generation = rdma_generation(paths);
    if (context.stored_state && context.stored_state->generation != context.generation)
        retire_indexes(state);
    read_host(paths, kernel, request, state, context);

    context.now = kernel.now();
    const Record* record = context.knows_record() || context.inactive() ? &context.valid_record() : nullptr;
    if (!context.is_cut_off()) {
        context.plan = make_plan(*context.rules, context.host, record, std::move(state), context.now, request.mode);
        return;
    }
    context.plan = make_plan({}, context.host, record, {}, context.now, request.mode);
    static_cast<Matching&>(context.plan) = match_devices(context.plan.state, *context.rules, context.host);
}

} // namespace

const Record& PlanContext::valid_record() const {
    static const Record none;
    return record ? record->record : none;
}

void PlanContext::require_record(const Paths& paths) const {
    if (!knows_record())
        throw Failure{record ? record->problem : "the file system of " + paths.var + " is not mounted"};
}

std::string PlanContext::boot(const Paths& paths) const {
    return boot_id(paths) + "+" + std::to_string((stored_state ? stored_state->created : now).count());
}

StateFile PlanContext::state_file(State state) const {
    return {.state = std::move(state),
            .created = stored_state ? stored_state->created : now,
            .generation = generation,
            .notes_logged = stored_state ? stored_state->notes_logged : 0,
            .record_problem = stored_state ? stored_state->record_problem : "",
            .written = now};
}

void require_rdma_support(const Paths& paths, Kernel& kernel) {
    if (rdma_generation(paths) == 0)
        kernel.list();
}

PlanContext read_and_plan(const Paths& paths, Kernel& kernel, const PlanRequest& request) {
    PlanContext context;
    context.stored_snapshot = load_snapshot(paths);
    context.snapshot = snapshot_for(paths, context.stored_snapshot, request);
    context.switched_off = switched_off(paths);
    context.stored_state = load_state(paths);
    context.host.outside_host_namespace = is_outside_host_namespace(paths);
    context.host.confined =
        context.host.outside_host_namespace || (request.as_given && is_in_container(paths, context));
    plan_with_snapshot(paths, kernel, request, context);

    // The files on disk may be a draft, which nobody has put in force.
    if (!context.stored_snapshot && !request.rule_files && renames_live_devices(paths, context)) {
        context.snapshot = {.held = true, .machine = std::nullopt, .files = {}};
        context.record.reset();
        plan_with_snapshot(paths, kernel, request, context);
    }
    return context;
}

PlanContext read_consistently(const Paths& paths, Kernel& kernel, PlanRequest request) {
    // Health checks are given little time, so a reader is less patient than the service.
    constexpr Time longest_transit = transit_timeout / 2;
    request.as_given = !request.rule_files;
    const Time start = kernel.now();
    for (Time last_transit = start;; kernel.sleep(std::chrono::milliseconds{20})) {
        request.transit_is_loss = kernel.now() >= start + longest_transit;
        PlanContext context = read_and_plan(paths, kernel, request);
        if (context.plan.state.count(Presence::in_transit) > 0)
            last_transit = context.now;
        else if (context.now >= last_transit + longest_write ||
                 !(writer_is_due(context) || writer_is_at_work(paths, context)))
            return context;
    }
}

} // namespace rdmaname
