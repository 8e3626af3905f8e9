#include "engine/plan_context.h"

#include "engine/inventory.h"
#include "model/identity.h"
#include "store/rule_directories.h"
#include "store/vpd_cache.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/machine.h"
#include "system/sysfs.h"
#include "system/udev.h"

namespace rdmaname {
namespace {

ActiveRules active_rules_for(const Paths& paths, const std::optional<ActiveRules>& stored, const PlanRequest& request) {
    if (stored && !request.rule_files)
        return *stored;
    return {.held = false,
            .applied = request.rule_files.has_value(),
            .machine = stored && stored->machine ? stored->machine : machine_identity(paths),
            .files = request.rule_files ? *request.rule_files : read_rule_files(paths)};
}

void read_pci(const Paths& paths, PlanContext& context, Gpus gpus) {
    Host& host = context.host;
    auto devices = host.devices;
    append(devices, host.in_other_netns);
    PciBus bus = read_pci_bus(paths, devices, gpus);
    host.topology = std::move(bus.topology);
    host.topology.data_direct = find_data_direct(paths, host.topology, devices);
    if (!host.confined)
        host.deviceless = std::move(bus.deviceless);
    context.has_read_bus = true;
}

bool names_depend_on_gpus(const PlanContext& context) {
    return context.rules->has_gpu_rule(context.host.machine) || context.plan.state.gpus ||
           (!context.plan.state.record_taken && context.valid_record().gpus.count > 0);
}

// Apptainer and enroot keep the host's PID namespace, and may be given the host's state.
bool is_in_container(const Paths& paths, const PlanContext& context) {
    return has_own_pid_namespace(paths) ||
           (is_out_of_udevs_reach(paths) && (!context.stored_state || !shares_mounts_with_init(paths)));
}

// Plan::state is the stored one until the plan is made.
void read_host(const Paths& paths, Kernel& kernel, const PlanRequest& request, PlanContext& context) {
    State& state = context.plan.state;
    Host& host = context.host;
    context.uevents = request.readers.empty() ? std::nullopt : count_uevents(paths);
    context.generation = rdma_generation(paths);
    // When ib_core is loaded again, its indexes start again and belong to other devices. enroot only makes it
    // look so, with a /sys/class/infiniband of its own.
    if (context.stored_state && context.stored_state->generation != context.generation && !host.confined &&
        !is_in_container(paths, context))
        for (auto& slot : state.slots)
            slot.device.index = Device::no_index;
    if (context.generation != 0)
        take_inventory(paths, kernel, state, host);
    host.machine = read_machine(paths, *context.rules);
    if (!state.record_taken && context.record)
        host.size = read_vm_size(paths);

    for (const HostReader read : request.readers)
        read(paths, context);
    if (!context.has_read_bus && names_depend_on_gpus(context))
        read_pci(paths, context, Gpus::read);
    else if (!context.has_read_bus && !host.confined && needs_deviceless_functions(state, host.devices))
        read_pci(paths, context, Gpus::skip);
}

enum class UdevRecord { none, unnamed, named };

// Whether udev has seen the device, and whether a rule of ours matched it then. udev also keeps entries under the
// kernel's names, which by now are those of other devices.
UdevRecord udev_record_of(const Paths& paths, const Device& device) {
    const bool may_be_stale = DeviceName::is_kernel_name(device.name) || device.card.kind == Kind::software;
    const auto rule = may_be_stale ? std::nullopt : udev_property(paths, "infiniband", device.name, "RDMANAME_RULE");
    return !rule ? UdevRecord::none : rule->empty() ? UdevRecord::unnamed : UdevRecord::named;
}

std::optional<Assignment> counted_as(const Device& device, const Rules& rules, const Machine& machine) {
    const Rule* rule = rules.match_as("", device.card, machine);
    const auto number = rule ? rule->name.count_in(device.name, rule->values_for(device.card)) : std::nullopt;
    if (!number)
        return std::nullopt;
    Assignment assignment = assignment_by(*rule, device.name, device.card);
    assignment.number = number;
    assignment.start = rules.start_of(*rule, machine);
    return assignment;
}

// /run/rdmaname can be deleted while the host runs, and an upgrade may bring another format. Neither may change a name,
// so this adds to the record the counted devices that were named in this boot and are not yet recorded.
Record with_names_in_use(const Paths& paths, const PlanContext& context) {
    Record record = context.valid_record();
    for (const Device& device : context.host.devices) {
        const auto is_its_entry = [&](const Entry& e) {
            return e.assignment.name == device.name || identity_of(device.card, e.card) != Identity::unrelated;
        };
        if (udev_record_of(paths, device) != UdevRecord::named ||
            std::ranges::any_of(context.valid_record().entries, is_its_entry))
            continue;
        Slot slot = Slot::of_device(device, context.now);
        if ((slot.assignment = counted_as(device, *context.rules, context.host.machine)))
            record.entries.push_back(slot.entry());
    }
    return record;
}

// Whether the active rules are lost, and this boot's names were given under other rules than those on disk.
bool has_lost_its_rules(const Paths& paths, const PlanContext& context) {
    if (context.stored_active_rules || context.switched_off)
        return false;
    if (context.stored_state && context.stored_state->rules_hash != context.rules->hash())
        return true;
    const auto is_live = [&](const Rename& r) {
        return udev_record_of(paths, context.plan.state.find(r.index)->device) != UdevRecord::none;
    };
    return std::ranges::any_of(context.plan.renames, is_live) &&
           std::ranges::any_of(context.host.devices,
                               [&](const Device& d) { return udev_record_of(paths, d) == UdevRecord::named; });
}

// The caller has set context.active_rules.
void plan_with_active_rules(const Paths& paths, Kernel& kernel, const PlanRequest& request, PlanContext& context) {
    context.host = {.devices = {}, .machine = {}, .deviceless = {}, .taken_names = request.taken_names};
    context.host.reregistration_deadline = request.reregistration_deadline;
    context.host.confined = context.host.outside_host_namespace = is_outside_host_namespace(paths);
    context.has_read_bus = false;
    State& state = context.plan.state =
        context.stored_state && !context.inactive() ? context.stored_state->state : State{};
    // udev handles a device's events in order, so it is done with the add event.
    Slot* slot = request.event && !request.event->is_add ? state.find_by_devpath(request.event->devpath) : nullptr;
    if (slot && slot->displaced != Slot::Displaced::no)
        slot->displaced = Slot::Displaced::yes;

    if (!state.record_taken || !context.stored_active_rules) {
        read_record(paths, context);
        if (!context.active_rules.applied)
            pin_shipped_rules(context.valid_record(), context.active_rules);
    }
    context.rules =
        std::make_shared<const Rules>(context.switched_off ? Rules{} : parse_rules(context.active_rules.files));
    read_host(paths, kernel, request, context);

    context.now = kernel.now();
    if (context.is_cut_off()) {
        context.plan = match_rules_only(*context.rules, context.host, context.now);
        return;
    }
    std::optional<Record> completed;
    const Record* record = context.knows_record() || context.inactive() ? &context.valid_record() : nullptr;
    if (!context.stored_state && context.knows_record())
        record = &completed.emplace(with_names_in_use(paths, context));
    context.plan = make_plan(*context.rules, context.host, record, std::move(state), context.now, request.mode);
}

} // namespace

void keep_to_container(const Paths& paths, PlanContext& context) {
    Host& host = context.host;
    host.confined = host.confined || is_in_container(paths, context);
    if (!host.confined)
        return;
    host.in_other_netns.clear();
    for (auto& device : std::exchange(host.devices, {}))
        (may_open(paths, device) ? host.devices : host.inaccessible).push_back(std::move(device));
    if (context.is_cut_off())
        context.record.reset();
}

void read_bus(const Paths& paths, PlanContext& context) {
    const bool with_gpus = context.host.confined || context.rules->has_serves() || names_depend_on_gpus(context);
    read_pci(paths, context, with_gpus ? Gpus::read : Gpus::skip);
}

void read_bus_and_gpus(const Paths& paths, PlanContext& context) {
    read_pci(paths, context, Gpus::read);
}

void read_record(const Paths& paths, PlanContext& context) {
    if (!context.record && !context.inactive() && (context.plan.state.record_taken || var_is_mounted(paths)))
        context.record = load_record(paths, context.active_rules.machine);
}

const State& PlanContext::state_before() const {
    static const State none;
    return stored_state ? stored_state->state : none;
}

const Record& PlanContext::valid_record() const {
    static const Record none;
    return record ? record->record : none;
}

void PlanContext::require_record(const Paths& paths) const {
    if (!knows_record())
        throw Failure{record ? record->problem : "the file system of " + paths.var + " is not mounted"};
}

StateFile PlanContext::state_file(State state) const {
    return {.state = std::move(state),
            .created = stored_state ? stored_state->created : now,
            .generation = generation,
            .notes_logged = stored_state ? stored_state->notes_logged : 0,
            .record_problem = stored_state ? stored_state->record_problem : "",
            .written = now,
            .rules_hash = stored_state && has_stored_rules ? stored_state->rules_hash : rules->hash(),
            .final_after = stored_state ? stored_state->final_after : std::nullopt};
}

Machine read_machine(const Paths& paths, const Rules& rules) {
    return {read_dmi(paths, rules.dmi_fields()),
            rules.asks_for_cpus() ? std::optional{count_cpus(paths)} : std::nullopt};
}

void pin_shipped_rules(const Record& record, ActiveRules& active_rules) {
    if (record.shipped)
        active_rules.files.shipped = *record.shipped;
}

PlanContext read_and_plan(const Paths& paths, Kernel& kernel, const PlanRequest& request) {
    PlanContext context;
    context.stored_active_rules = load_active_rules(paths);
    context.active_rules = active_rules_for(paths, context.stored_active_rules, request);
    context.switched_off = switched_off(paths);
    context.stored_state = load_state(paths);
    plan_with_active_rules(paths, kernel, request, context);
    context.has_stored_rules = context.stored_active_rules == context.active_rules;

    // The files on disk may be a draft, which nobody has put in force.
    if (!request.rule_files && has_lost_its_rules(paths, context)) {
        context.active_rules = {.held = true, .machine = std::nullopt, .files = {}};
        context.record.reset();
        plan_with_active_rules(paths, kernel, request, context);
    }
    return context;
}

std::optional<std::string> refusal_of_run_files(const Paths& paths) {
    try {
        for (const char* file : {"/snapshot", "/state"})
            read_part(paths.run + file, 0, 0);
    } catch (const Failure& failure) {
        if (failure.is_refusal())
            return failure.what();
    }
    return std::nullopt;
}

} // namespace rdmaname
