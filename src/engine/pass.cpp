#include "engine/pass.h"

#include "engine/inventory.h"
#include "store/rule_directories.h"
#include "system/failure.h"
#include "system/files.h"

namespace rdmaname {

namespace {

void remark_on_users(const Paths& paths, Pass& pass) {
    View& view = pass.view;
    for (const auto& rename : view.plan.renames) {
        // Nobody has had time to open a device that we see for the first time.
        if (!view.seen_before(rename.index) || DeviceName::is_temporary(rename.from))
            continue;
        if (const auto users = users_of(paths, *view.socket, rename.index); !users.empty())
            pass.remarks.push_back("renaming " + printable(rename.from) + " while it is in use by " +
                                   join(users, ", "));
    }
}

constexpr std::string_view renumbering = "renumber\n";

std::string applying_path(const Paths& paths) {
    return paths.run + "/applying";
}

// Makes the question that of an `apply` that was killed, and returns whether there was one.
bool resume_applying(const Paths& paths, Question& question) {
    const auto text = read_file(applying_path(paths), 8 * most_rule_bytes);
    if (!text)
        return false;
    const bool renumber = text->starts_with(renumbering);
    if (const auto snapshot = parse_snapshot(std::string_view{*text}.substr(renumber ? renumbering.size() : 0));
        snapshot && !snapshot->held) {
        question.rule_files = snapshot->files;
        question.mode = renumber ? Mode::renumber : Mode::apply;
        // What new rules await depends on the idle functions, which the helper would not read.
        question.thorough = true;
    }
    return true;
}

} // namespace

void begin_applying(const Lock& /*lock*/, const Paths& paths, const View& view, Mode mode) {
    const std::string prefix{mode == Mode::renumber ? renumbering : ""};
    replace_file(applying_path(paths), prefix + format_snapshot(view.snapshot), Durability::memory);
}

void end_applying(const Lock& /*lock*/, const Paths& paths) {
    remove_file(applying_path(paths));
}

void store_state(const Lock& lock, const Paths& paths, View& view, const State& state) {
    if (view.stored_state && view.stored_state->generation == view.generation && view.stored_state->state == state)
        return;
    StateFile file = view.state_file(state);
    save_state(lock, paths, file);
    view.stored_state = std::move(file);
}

void store_snapshot(const Lock& lock, const Paths& paths, View& view) {
    if (view.stored_snapshot == view.snapshot)
        return;
    save_snapshot(lock, paths, view.snapshot);
    view.stored_snapshot = view.snapshot;
}

std::optional<Stumble> make_renames(View& view) {
    const auto& renames = view.plan.renames;
    for (std::size_t step = 0; step < renames.size(); step++)
        if (const int error = view.socket->rename(renames[step].index, renames[step].to); error != 0)
            return Stumble{step, error};
    return std::nullopt;
}

std::string explain(const View& view, const Stumble& stumble) {
    const Rename& rename = view.plan.renames[stumble.step];
    const Device& device = view.plan.state.find(rename.index)->device;
    return "cannot rename " + printable(device.name) + " (" + device.card.place() + ") to " + rename.to.str() + ": " +
           rename_failure(stumble.error);
}

void conclude(const Lock& lock, const Paths& paths, View& view) {
    if (view.plan.renames.empty())
        return;
    view.plan.state = carried_out(view.plan);
    view.plan.renames.clear();
    for (auto& device : view.host.devices)
        device.name = view.plan.state.find(device.index)->device.name;
    store_state(lock, paths, view, view.plan.state);
}

Pass run_pass(const Lock& lock, const Paths& paths, Question question) {
    // A device that goes or a name that is taken under our hands calls for a new plan, and a whole host's cards can
    // go one by one.
    constexpr int attempts = 32;
    Pass pass;
    std::vector<std::string> refused;
    const bool resumed = resume_applying(paths, question);
    for (int attempt = 1;; attempt++) {
        View& view = pass.view = look(paths, question);
        if (view.dormant())
            return pass;
        pass.took_snapshot = pass.took_snapshot || !view.stored_snapshot;
        remark_on_users(paths, pass);
        store_snapshot(lock, paths, view);
        store_state(lock, paths, view, view.plan.state);
        if (resumed)
            end_applying(lock, paths);

        const auto stumble = make_renames(view);
        if (!stumble) {
            conclude(lock, paths, view);
            return pass;
        }
        if (attempt == attempts || (stumble->error != ENODEV && stumble->error != EEXIST))
            throw Failure{explain(view, *stumble), stumble->error};
        // If the next listing shows no holder and the kernel refuses again, the holder is out of our sight.
        if (const auto& name = view.plan.renames[stumble->step].to.str(); stumble->error == EEXIST)
            (contains(refused, name) ? question.hidden_names : refused).push_back(name);
    }
}

} // namespace rdmaname
