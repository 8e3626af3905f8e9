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
    for (auto& tracked : state.devices)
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

    State state = context.stored_state && !context.inactive() ? context.stored_state->state : State{};
    if (!context.inactive() && (request.for_report || !state.record_taken) &&
        (state.record_taken || var_is_mounted(paths)))
        context.record = load_record(paths, context.snapshot.machine);
    if (const auto& pinned = context.valid_record().shipped; pinned && !state.record_taken && !context.snapshot.applied)
        context.snapshot.files.shipped = *pinned;
    context.rules = std::make_shared<const Rules>(context.inactive() ? Rules{} : parse_rules(context.snapshot.files));

    // Asking the kernel would load ib_core on a host that has no use for it.
    context.generation = rdma_generation(paths);
    if (context.stored_state && context.stored_state->generation != context.generation)
        retire_indexes(state);
    if (context.generation != 0)
        context.host = take_inventory(paths, kernel, state);
    Host& host = context.host;
    host.hidden_names.insert(host.hidden_names.end(), request.hidden_names.begin(), request.hidden_names.end());
    host.dmi = read_dmi(paths, context.rules->dmi_fields());
    if (request.for_report || needs_idle_functions(state, host.devices))
        host.idle = read_idle_functions(paths, host.devices);

    context.now = kernel.now();
    const Record* record = context.knows_record() || context.inactive() ? &context.valid_record() : nullptr;
    context.plan = make_plan(*context.rules, host, record, std::move(state), context.now, request.mode);
    return context;
}

PlanContext read_consistently(const Paths& paths, Kernel& kernel, const PlanRequest& request) {
    for (const Time deadline = kernel.now() + longest_write;; kernel.sleep(std::chrono::milliseconds{20})) {
        PlanContext context = read_and_plan(paths, kernel, request);
        if (context.now >= deadline || !writer_is_at_work(paths, context))
            return context;
    }
}

} // namespace rdmaname
