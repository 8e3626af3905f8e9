#include "engine/apply.h"

#include "engine/inventory.h"
#include "engine/pass.h"
#include "store/rule_directories.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/sysfs.h"

namespace rdmaname {

namespace {

Findings devices_in_use(const Paths& paths, View& view) {
    Findings findings;
    for (std::size_t d = 0; d < view.devices().size(); d++) {
        const Device& device = view.devices()[d].device;
        if (view.plan.target_of(d) == device.name)
            continue;
        if (const auto users = users_of(paths, *view.socket, device.index); !users.empty())
            findings.push_back({"in-use", Severity::error, device.name,
                                printable(device.name) + " is in use by " + join(users, ", "),
                                "Running programs keep the old name. Stop them, or use --force."});
    }
    return findings;
}

void note_renames(View& view) {
    for (std::size_t d = 0; d < view.devices().size(); d++) {
        const Device& device = view.devices()[d].device;
        if (const auto target = view.plan.target_of(d); target != device.name)
            view.plan.state.note(view.now, "renamed", target,
                                 "apply renamed " + printable(device.name) + " (" + device.card.place() + ") to " +
                                     target);
    }
}

// Whether every device that is still there has its old name again.
bool undo_renames(View& view, std::size_t made) {
    bool undone = true;
    while (made-- > 0) {
        const Rename& rename = view.plan.renames[made];
        const auto name = DeviceName::is_temporary(rename.from) ? DeviceName::temporary(rename.index)
                                                                : DeviceName::parse(rename.from);
        const int error = name ? view.socket->rename(rename.index, *name) : EINVAL;
        undone = undone && (error == 0 || error == ENODEV);
    }
    return undone;
}

// A kill at any point leaves a state that says which renames are owed, and the next event makes them.
void commit(const Lock& lock, const Paths& paths, View& view, Mode mode) {
    const auto old_state = view.stored_state;
    const auto old_snapshot = view.stored_snapshot;
    const auto restore = [&] {
        if (old_snapshot)
            save_snapshot(lock, paths, *old_snapshot);
        else
            remove_file(paths.run + "/snapshot");
        if (old_state)
            save_state(lock, paths, *old_state);
        else
            remove_file(paths.run + "/state");
    };

    begin_applying(lock, paths, view, mode);
    try {
        store_state(lock, paths, view, view.plan.state);
        store_snapshot(lock, paths, view);
    } catch (const Failure&) {
        // First, since /run may be too full for the rest.
        end_applying(lock, paths);
        restore();
        throw;
    }
    end_applying(lock, paths);
    const auto stumble = make_renames(view);
    if (!stumble)
        return;

    const std::string message = explain(view, *stumble);
    if (!undo_renames(view, stumble->step)) {
        run_pass(lock, paths, {});
        throw Failure{message + "; the old names could not be restored, so the new rules are in force", stumble->error};
    }
    begin_applying(lock, paths, view, mode);
    restore();
    end_applying(lock, paths);
    throw Failure{message + "; nothing was changed", stumble->error};
}

} // namespace

Findings objections(const View& view) {
    return view.rules->errors.empty() ? view.plan.conflicts : view.rules->errors;
}

Application apply_rules(const Lock& lock, const Paths& paths, Mode mode, bool even_in_use) {
    Application application;
    View& view = application.view = look(paths, {.mode = mode, .rule_files = read_rule_files(paths)});
    if (view.switched_off)
        throw Failure{"renaming is switched off by rdmaname=0 on the kernel command line"};
    view.require_record(paths);

    application.plan = view.plan;
    application.findings = objections(view);
    if (count(application.findings, Severity::error) > 0) {
        application.outcome = Application::Outcome::faulty;
        return application;
    }
    if (const auto in_use = even_in_use ? Findings{} : devices_in_use(paths, view); !in_use.empty()) {
        append(application.findings, in_use);
        application.outcome = Application::Outcome::in_use;
        return application;
    }

    const bool new_rules = !view.stored_snapshot || view.stored_snapshot->files != view.snapshot.files;
    if (new_rules)
        view.plan.state.note(view.now, "applied", "", "apply put new rules in force");
    note_renames(view);
    commit(lock, paths, view, mode);
    // RDMANAME_RULE may have changed for a device that keeps its name. A rename is an event in itself.
    for (std::size_t d = 0; d < view.devices().size(); d++)
        if (new_rules && view.plan.target_of(d) == view.devices()[d].device.name)
            announce_change(paths, view.devices()[d].device);
    conclude(lock, paths, view);
    return application;
}

} // namespace rdmaname
