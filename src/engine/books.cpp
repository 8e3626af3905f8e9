#include "engine/books.h"

#include "engine/pass.h"
#include "naming/recording.h"
#include "naming/verdict.h"
#include "store/durable.h"
#include "store/history_file.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/machine.h"

namespace rdmaname {

namespace {

using Status = RecordFile::Status;

std::string closed_mark(const Paths& paths) {
    return paths.run + "/reset";
}

void set_damaged_record_aside(const Lock& lock, const Paths& paths, View& view) {
    RecordFile& file = *view.record;
    const std::string aside = set_aside(lock, file.path);
    view.plan.state.warn({"record", Severity::warning, "",
                          "the record was damaged (" + file.problem + ") and is kept as " + aside,
                          "Names may differ from the last boot's. Check them, then run 'rdmaname accept'."});
    file.status = Status::absent;
    store_state(lock, paths, view, view.plan.state);
}

void write_record(const Lock& lock, const Paths& paths, View& view, Baseline baseline) {
    RecordFile& file = *view.record;
    if (file.status == Status::damaged)
        set_damaged_record_aside(lock, paths, view);
    if (file.status == Status::newer || !may_record(view.plan.state, *view.rules))
        return;

    Record old = file.record;
    if (baseline == Baseline::renumbered)
        old.entries.clear();
    if (baseline == Baseline::accepted)
        old.others.clear();
    Record record = updated_record(old, view.plan, view.boot(paths));
    if (record == Record{} && file.status != Status::valid)
        return;
    if (!record.entries.empty() || !record.others.empty())
        record.shipped = view.snapshot.files.shipped;
    record.machine = view.snapshot.machine.value_or("");

    if (file.status != Status::valid || (record != file.record && format_record(record) != format_record(file.record)))
        save_record(lock, paths, record);
    file.status = Status::valid;
    file.record = std::move(record);
}

History open_history(const Lock& lock, const Paths& paths, const View& view) {
    try {
        return {paths, view.snapshot.machine};
    } catch (const Failure&) {
        set_aside(lock, History::path(paths));
        return {paths, view.snapshot.machine};
    }
}

void write_history(const Lock& lock, const Paths& paths, const View& view) {
    const State& state = view.plan.state;
    if (!state.settling.done)
        return;
    History history = open_history(lock, paths, view);
    Boot boot = history.latest().value_or(Boot{});
    if (const std::string id = view.boot(paths); boot.id != id) {
        boot = {};
        boot.id = id;
        boot.time = utc_time(Time{0});
    }
    boot.machine = view.snapshot.machine.value_or("");
    boot.settled_after = state.settling.first_done.value_or(Time{0});
    boot.repairs = state.repairs;
    boot.findings = view.rules->errors;
    append(boot.findings, judge_names(view.plan, *view.rules, view.host, view.valid_record(), boot.id, view.now));

    boot.devices.clear();
    for (const auto& tracked : state.devices)
        boot.devices.push_back({tracked.device.name, tracked.device.card.pci, tracked.device.card.guid});
    for (const auto& note : state.notes)
        if (boot.events.empty() || note.serial > boot.events.back().serial)
            boot.events.push_back({note.serial, utc_time(note.time), note.code, note.device, note.message});
    if (boot.events.size() > most_events_a_boot)
        boot.events.erase(boot.events.begin(), boot.events.end() - most_events_a_boot);

    // A host that has never had an RDMA device has nothing to tell.
    if (history.lines() > 0 || !boot.devices.empty() || !boot.findings.empty())
        history.save(lock, paths, boot);
}

} // namespace

void keep_books(const Lock& lock, const Paths& paths, View& view, Baseline baseline) {
    if (view.dormant() || !view.knows_record() || !view.stored_state || books_are_closed(paths))
        return;
    std::string problem;
    try {
        write_record(lock, paths, view, baseline);
        write_history(lock, paths, view);
    } catch (const Failure& failure) {
        problem = failure.what();
    }
    if (std::exchange(view.stored_state->record_problem, problem) != problem)
        save_state(lock, paths, *view.stored_state);
}

void close_books(const Lock& lock, const Paths& paths) {
    replace_file(closed_mark(paths), "", Durability::memory);
    remove_record(lock, paths);
    History::remove(lock, paths);
}

bool books_are_closed(const Paths& paths) {
    return exists(closed_mark(paths));
}

} // namespace rdmaname
