#include "engine/view.h"

#include "engine/inventory.h"
#include "store/rule_directories.h"
#include "system/failure.h"
#include "system/machine.h"
#include "system/sysfs.h"

namespace rdmaname {

namespace {

Snapshot snapshot_for(const Paths& paths, const std::optional<Snapshot>& stored, const Question& question) {
    if (stored && !question.rule_files)
        return *stored;
    return {.held = false,
            .applied = question.rule_files.has_value(),
            .machine = stored && stored->machine ? stored->machine : machine_identity(paths),
            .files = question.rule_files ? *question.rule_files : read_rule_files(paths)};
}

// When ib_core is loaded again, its indexes start again and belong to other devices.
void retire_indexes(State& state) {
    constexpr std::uint32_t never_used = 1U << 31;
    for (auto& tracked : state.devices)
        tracked.device.index |= never_used;
}

} // namespace

const Record& View::valid_record() const {
    static const Record none;
    return record ? record->record : none;
}

void View::require_record(const Paths& paths) const {
    if (!knows_record())
        throw Failure{record ? record->problem : "the file system of " + paths.var + " is not mounted"};
}

std::string View::boot(const Paths& paths) const {
    return boot_id(paths) + "+" + std::to_string((stored_state ? stored_state->created : now).count());
}

StateFile View::state_file(State state) const {
    return {.state = std::move(state),
            .created = stored_state ? stored_state->created : now,
            .generation = generation,
            .notes_logged = stored_state ? stored_state->notes_logged : 0,
            .record_problem = stored_state ? stored_state->record_problem : ""};
}

void require_rdma_support(const Paths& paths) {
    if (rdma_generation(paths) == 0)
        RdmaSocket{};
}

View look(const Paths& paths, const Question& question) {
    View view;
    view.stored_snapshot = load_snapshot(paths);
    view.snapshot = snapshot_for(paths, view.stored_snapshot, question);
    view.switched_off = switched_off(paths);
    view.stored_state = load_state(paths);

    State state = view.stored_state && !view.dormant() ? view.stored_state->state : State{};
    if (!view.dormant() && (question.thorough || !state.record_taken) && (state.record_taken || var_is_mounted(paths)))
        view.record = load_record(paths, view.snapshot.machine);
    if (const auto& pinned = view.valid_record().shipped; pinned && !state.record_taken && !view.snapshot.applied)
        view.snapshot.files.shipped = *pinned;
    view.rules = std::make_unique<const Rules>(view.dormant() ? Rules{} : parse_rules(view.snapshot.files));

    // Opening the socket would load ib_core on a host that has no use for it.
    view.generation = rdma_generation(paths);
    if (view.stored_state && view.stored_state->generation != view.generation)
        retire_indexes(state);
    if (view.generation != 0)
        view.host = take_inventory(paths, view.socket.emplace(), state);
    Host& host = view.host;
    host.hidden_names.insert(host.hidden_names.end(), question.hidden_names.begin(), question.hidden_names.end());
    host.dmi = read_dmi(paths, view.rules->dmi_fields());
    if (question.thorough || needs_idle_functions(state, host.devices))
        host.idle = read_idle_functions(paths, host.devices);

    view.now = uptime();
    const Record* record = view.knows_record() || view.dormant() ? &view.valid_record() : nullptr;
    view.plan = make_plan(*view.rules, host, record, std::move(state), view.now, question.mode);
    return view;
}

View look_steadily(const Paths& paths, const Question& question) {
    constexpr int attempts = 5;
    for (int attempt = 1;; attempt++) {
        View view = look(paths, question);
        if (attempt == attempts || load_state(paths) == view.stored_state)
            return view;
    }
}

} // namespace rdmaname
