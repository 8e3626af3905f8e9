#include "naming/moves.h"

#include "model/text.h"

namespace rdmaname {

namespace {

bool misnamed(const Tracked& tracked) {
    return tracked.claim && !tracked.has_claimed_name();
}

bool renamed_by_another(const Tracked& tracked) {
    return misnamed(tracked) && !tracked.owed && !DeviceName::is_temporary(tracked.device.name);
}

void update_contest(State& state, Tracked& tracked, Mode mode, Time now) {
    if (mode >= Mode::apply || (!tracked.contested && now - tracked.last_repair > repair_window)) {
        tracked.repairs = 0;
        tracked.contested = false;
    }
    if (mode == Mode::repair && renamed_by_another(tracked) && tracked.repairs >= most_repairs && !tracked.contested) {
        tracked.contested = true;
        state.note(now, "contested", tracked.claim->name,
                   "gave up on " + tracked.claim->name + " after " + count_of(tracked.repairs, "repair"));
    }
}

bool may_move(const Tracked& tracked, Mode mode) {
    if (!renamed_by_another(tracked))
        return misnamed(tracked);
    return !tracked.contested && mode >= (tracked.settled ? Mode::repair : Mode::arrival);
}

// For a device under a temporary name that cannot have the one it was on its way to.
DeviceName refuge(const Tracked& stranded, const State& state, const std::vector<std::string>& hidden_names,
                  const std::vector<Wish>& wishes) {
    const auto free = [&](const std::string& name) {
        const auto claims = [&](const Tracked& t) { return t.claim && t.claim->name == name; };
        const auto uses = [&](const Wish& w) { return w.name == name || (w.target && w.target->str() == name); };
        return !contains(hidden_names, name) && std::none_of(state.devices.begin(), state.devices.end(), claims) &&
               std::none_of(wishes.begin(), wishes.end(), uses);
    };
    std::string name = stranded.first_name;
    for (auto number = stranded.device.index; DeviceName::problem(name) || !free(name); number++)
        name = "rdma" + std::to_string(number);
    return DeviceName::parse(name).value();
}

Finding conflict(const Tracked& tracked, const State& state) {
    const std::string& name = tracked.claim->name;
    const auto holder = std::find_if(state.devices.begin(), state.devices.end(),
                                     [&](const Tracked& t) { return t.device.name == name; });
    std::string who = "a device in another network namespace";
    if (holder != state.devices.end())
        who = holder->device.card.pci ? "the device at " + holder->device.card.place() : "a software device";
    return {"conflict", tracked.claim->required ? Severity::error : Severity::warning, tracked.device.name,
            tracked.claim->rule + ": " + name + " is held by " + who + ", so " + printable(tracked.device.name) + " (" +
                tracked.device.card.place() + ") cannot have it",
            "Give the holder another name, in a rule or with 'rdma dev set', then run 'rdmaname apply'."};
}

void count_repair(State& state, Tracked& tracked, Time now) {
    tracked.repairs++;
    tracked.last_repair = now;
    state.repairs++;
    state.note(now, "repaired", tracked.claim->name,
               tracked.claim->name + " had been renamed to " + quote(tracked.device.name) + "; put it back");
}

} // namespace

Moves plan_moves(State& state, const std::vector<std::string>& hidden_names, Mode mode, Time now) {
    std::vector<Wish> wishes;
    wishes.reserve(state.devices.size());
    for (auto& tracked : state.devices) {
        tracked.owed = tracked.owed && misnamed(tracked);
        update_contest(state, tracked, mode, now);
        wishes.push_back({tracked.device.index, tracked.device.name,
                          may_move(tracked, mode) ? DeviceName::parse(tracked.claim->name) : std::nullopt});
    }

    Moves moves;
    for (const std::size_t d : order_renames(wishes, hidden_names).blocked) {
        moves.conflicts.push_back(conflict(state.devices[d], state));
        wishes[d].target.reset();
        // So that `verify`, which would not try this rename, reports the conflict too.
        state.devices[d].owed = true;
    }
    for (std::size_t d = 0; d < wishes.size(); d++) {
        Tracked& tracked = state.devices[d];
        if (wishes[d].target && mode == Mode::repair && renamed_by_another(tracked))
            count_repair(state, tracked, now);
        const bool temporary = DeviceName::is_temporary(tracked.device.name);
        tracked.owed = tracked.owed || wishes[d].target || (temporary && misnamed(tracked));
        if (temporary && !wishes[d].target)
            wishes[d].target = refuge(tracked, state, hidden_names, wishes);
    }
    moves.steps = order_renames(wishes, hidden_names).steps;
    return moves;
}

} // namespace rdmaname
