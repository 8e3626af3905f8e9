#include "naming/renames.h"

#include "model/text.h"
#include "naming/plan.h"

#include <unordered_map>

namespace rdmaname {
namespace {

using Displaced = Slot::Displaced;
using Renaming = Slot::Renaming;

bool misnamed(const Slot& slot) {
    return slot.assignment && !slot.has_assigned_name();
}

bool renamed_by_another(const Slot& slot) {
    return misnamed(slot) && !slot.awaits_rename() && !DeviceName::is_temporary(slot.device.name);
}

void update_contest(State& state, Slot& slot, Mode mode, Time now) {
    if (mode >= Mode::apply || (!slot.contested && now - slot.last_repair > repair_window)) {
        slot.repairs = 0;
        slot.contested = false;
    }
    if (mode == Mode::undo_foreign && renamed_by_another(slot) && slot.repairs >= most_repairs && !slot.contested) {
        slot.contested = true;
        state.note(now, Code::contested, slot.assignment->name,
                   "gave up on " + slot.assignment->name + " after " + count_of(slot.repairs, "repair"));
    }
}

void note_foreign_rename(Slot& slot, Mode mode, Time now) {
    if (!renamed_by_another(slot) || mode >= Mode::apply)
        slot.renamed_at.reset();
    else if (slot.device.card.parent() && mode >= Mode::move_provisional)
        slot.renamed_at = slot.renamed_at.value_or(now);
}

bool may_move(const Slot& slot, Mode mode, Time now) {
    if (!renamed_by_another(slot))
        return misnamed(slot);
    return !slot.contested && !is_left_to_its_renamer(slot, now) &&
           mode >= (slot.settled ? Mode::undo_foreign : Mode::move_provisional);
}

// The name that a displaced device is to get now, unless a rule gives that to another.
std::optional<DeviceName> own_kernel_name(Slot& slot, const State& state, Time now) {
    if (slot.is_named_by_us() || slot.device.sub_device || slot.device.name != slot.first_name)
        slot.displaced = Displaced::no;
    if (slot.displaced == Displaced::until_udev_is_done && now >= slot.arrived + udev_timeout)
        slot.displaced = Displaced::yes;
    const auto has_it = [&](const Slot& s) { return s.is_named_by_us() && s.assignment->name == slot.kernel_name; };
    return slot.displaced == Displaced::yes && std::ranges::none_of(state.slots, has_it)
               ? DeviceName::parse(slot.kernel_name)
               : std::nullopt;
}

// Whether the device still has a provisional name of ours, and has lost its assignment.
bool must_give_up_name(const Slot& slot) {
    return !slot.assignment && slot.awaits_rename() && slot.device.name != slot.first_name;
}

// A free name for a device that must give up a temporary or provisional name, and is assigned no other.
DeviceName fallback_name(const Slot& stranded, const State& state, const std::vector<std::string>& taken_names,
                         const std::vector<RenameRequest>& requests) {
    const auto free = [&](const std::string& name) {
        const auto is_assigned = [&](const Slot& s) {
            return s.assignment && !s.assignment->keeps() && s.assignment->name == name;
        };
        const auto uses = [&](const RenameRequest& r) { return r.target ? r.target->str() == name : r.name == name; };
        return !contains(taken_names, name) && std::ranges::none_of(state.slots, is_assigned) &&
               std::ranges::none_of(requests, uses);
    };
    std::string name = stranded.kernel_name.empty() ? stranded.first_name : stranded.kernel_name;
    const bool as_kernel_would = must_give_up_name(stranded) && DeviceName::is_kernel_name(name);
    const std::string stem = as_kernel_would ? split_number(name).first : "rdma";
    for (auto number = stranded.device.index; DeviceName::problem(name) || !free(name); number++)
        name = stem + std::to_string(number);
    return DeviceName::parse(name).value();
}

Finding conflict(const Slot& slot, const State& state) {
    const std::string& name = slot.assignment->name;
    const Slot* holder =
        find_or_null(state.slots, [&](const Slot& s) { return s.device.listed() && s.device.name == name; });
    std::string who = "a device in another network namespace";
    if (holder)
        who = holder->device.card.pci ? "the device at " + holder->device.card.place() : "a software device";
    return {Code::conflict, error_if(slot.assignment->required), slot.device.name,
            printable(slot.device.name) + " (" + slot.device.card.place() + ") cannot have its name: " + name +
                " is held by " + who + " (" + slot.assignment->rule.str() + ")",
            "Give that device another name, in a rule or with 'rdma dev set', then run 'rdmaname apply'."};
}

void count_repair(State& state, Slot& slot, Time now) {
    slot.repairs++;
    slot.last_repair = now;
    state.repairs++;
    state.note(now, Code::repaired, slot.assignment->name,
               slot.assignment->name + " had been renamed to " + quote(slot.device.name) + "; put it back");
}

} // namespace

Renames order_renames(const std::vector<RenameRequest>& requests, const std::vector<std::string>& taken_names) {
    enum class Fate { open, chained, moved, stays };
    std::vector<Fate> fates;
    std::unordered_map<std::string_view, std::size_t> holders;
    for (const auto& request : requests) {
        holders.emplace(request.name, fates.size());
        fates.push_back(request.target ? Fate::open : Fate::stays);
    }

    Renames renames;
    for (std::size_t first = 0; first < requests.size(); first++) {
        // Each device of the chain wants the name of the next. It ends at a free name, at a device that stays, or,
        // since no two want the same name, back at the first.
        std::vector<std::size_t> chain;
        std::optional<std::size_t> next = first;
        while (next && fates[*next] == Fate::open) {
            chain.push_back(*next);
            fates[*next] = Fate::chained;
            const auto holder = holders.find(requests[*next].target->str());
            next = holder == holders.end() ? std::nullopt : std::optional{holder->second};
        }
        if (chain.empty())
            continue;

        const bool blocked =
            next ? fates[*next] == Fate::stays : contains(taken_names, requests[chain.back()].target->str());
        const bool cycle = next == first;
        const auto temporary = DeviceName::temporary(requests[first].index);
        if (cycle)
            renames.steps.push_back({requests[first].index, requests[first].name, temporary});
        for (auto link = chain.rbegin(); link != chain.rend(); ++link) {
            const RenameRequest& request = requests[*link];
            fates[*link] = blocked ? Fate::stays : Fate::moved;
            if (blocked)
                renames.blocked.push_back(*link);
            else
                renames.steps.push_back(
                    {request.index, cycle && *link == first ? temporary.str() : request.name, *request.target});
        }
    }
    return renames;
}

void plan_renames(Plan& plan, std::vector<std::string> taken_names, Mode mode, Time now) {
    State& state = plan.state;
    std::vector<Slot*> listed;
    std::vector<RenameRequest> requests;
    requests.reserve(state.slots.size());
    for (auto& slot : state.slots) {
        // The kernel keeps names unique across namespaces.
        if (slot.device.presence == Presence::in_other_netns)
            taken_names.push_back(slot.device.name);
        if (!slot.device.listed())
            continue;
        if (slot.awaits_rename())
            slot.renaming = misnamed(slot) || must_give_up_name(slot) ? Renaming::pending : Renaming::done;
        update_contest(state, slot, mode, now);
        note_foreign_rename(slot, mode, now);
        listed.push_back(&slot);
        requests.push_back({slot.device.index, slot.device.name, own_kernel_name(slot, state, now)});
        if (may_move(slot, mode, now))
            requests.back().target = DeviceName::parse(slot.assignment->name);
    }

    for (std::size_t d = 0; d < requests.size(); d++)
        if (must_give_up_name(*listed[d]))
            requests[d].target = fallback_name(*listed[d], state, taken_names, requests);

    for (const std::size_t d : order_renames(requests, taken_names).blocked) {
        requests[d].target.reset();
        if (!listed[d]->is_named_by_us())
            continue;
        plan.conflicts.push_back(conflict(*listed[d], state));
        // So that `verify`, which would not try this rename, reports the conflict too.
        listed[d]->renaming = Renaming::blocked;
    }
    for (std::size_t d = 0; d < requests.size(); d++) {
        Slot& slot = *listed[d];
        if (requests[d].target && mode == Mode::undo_foreign && renamed_by_another(slot))
            count_repair(state, slot, now);
        const bool temporary = DeviceName::is_temporary(slot.device.name);
        if (!slot.awaits_rename() && misnamed(slot) && (requests[d].target || temporary))
            slot.renaming = Renaming::pending;
        if (temporary && !requests[d].target)
            requests[d].target = fallback_name(slot, state, taken_names, requests);
    }
    plan.renames = order_renames(requests, taken_names).steps;
}

} // namespace rdmaname
