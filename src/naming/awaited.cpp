#include "naming/awaited.h"

#include "naming/stand_ins.h"

namespace rdmaname {

namespace {

using Kinds = Waiver::Kind;

// Whether the waiver is for what `wanted` would waive.
bool is_about(const Waiver& waiver, const Waiver& wanted) {
    if (waiver.kind == Kinds::gpu || wanted.kind == Kinds::gpu)
        return waiver.kind == wanted.kind && waiver.place == wanted.place;
    if (waiver.kind == Kinds::count || wanted.kind == Kinds::count)
        return waiver.kind == wanted.kind && waiver.pattern == wanted.pattern && waiver.name == wanted.name;
    return waiver.is_for(wanted.name, wanted.place);
}

// A count stays waived while it is no further from what is expected than it was.
bool is_enough(const Waiver& waiver, const Lack& lack) {
    const unsigned found = lack.waiver.value().number;
    const bool is_excess = lack.kind == Lack::Kind::count && found > lack.rule->expect.back();
    return waiver.kind == Kinds::device || (is_excess ? found == waiver.number : found >= waiver.number);
}

void keep(Awaited& awaited, const Waiver& waiver) {
    if (!contains(awaited.waivers, waiver))
        awaited.waivers.push_back(waiver);
}

// Returns whether it is waived. `slot` is that of a card.
bool add_lack(Awaited& awaited, Lack lack, const std::vector<Waiver>& waivers, const Slot* slot = nullptr) {
    for (const auto& waiver : lack.waiver ? waivers : std::vector<Waiver>{}) {
        const bool is_for_whole_line = waiver.name.empty() && waiver.place.empty() && waiver.kind != Kinds::gpu;
        if (is_for_whole_line
                ? waiver.pattern != lack.waiver->pattern || lack.waiver->kind == Kinds::gpu || (slot && slot->recorded)
                : !is_about(waiver, *lack.waiver))
            continue;
        const bool lifts_it = is_enough(waiver, lack);
        keep(awaited, lifts_it && waiver.kind != Kinds::device ? *lack.waiver : waiver);
        lack.is_waived = lack.is_waived || lifts_it;
    }
    if (!lack.is_waived)
        awaited.patterns.insert(slot ? slot->assignment.pattern : lack.rule->name.pattern());
    return awaited.lacks.emplace_back(std::move(lack)).is_waived;
}

void add_gpus(Awaited& awaited, const Layout& layout, const State& state, const Host& host) {
    const auto gpus = static_cast<unsigned>(layout.gpus.size());
    for (const auto& line : layout.gpu_lines) {
        const std::string& pattern = line.rule->name.pattern();
        if (line.rule->optional || !line.has_cards || line.is_inert())
            continue;
        for (unsigned gpu = 0; gpu < gpus; gpu++)
            if (const PciAddress& pci = layout.gpus[gpu].pci; !contains(host.topology.gpus, pci, &PciEndpoint::pci))
                add_lack(awaited, {Lack::Kind::gpu, line.rule, gpu, Waiver{Kinds::gpu, pattern, "", pci.str()}},
                         state.waivers);
        if (line.doubts_gpu_count) {
            const Waiver waiver{Kinds::gpu, pattern, "", "", gpus};
            add_lack(awaited,
                     {Lack::Kind::gpu_count, line.rule, 0, line.has_record ? std::optional{waiver} : std::nullopt},
                     state.waivers);
        }
        const auto has_slot = [&](std::size_t d) {
            return layout.slot_of(d) || (state.devices[d].rule() && state.devices[d].rule() != line.rule);
        };
        if (!line.place_doubt.empty() && !std::ranges::all_of(line.candidates, has_slot))
            add_lack(awaited, {Lack::Kind::data_direct, line.rule}, state.waivers);
        for (std::size_t group = 0; group < line.pairing.groups.size() && !line.doubts_all_numbers(); group++)
            if (!layout.slots_in_doubt(line, line.pairing.groups[group]).empty())
                add_lack(awaited, {Lack::Kind::cards_in_doubt, line.rule, group}, state.waivers);
    }
}

// Its card is there under another name, as after a first boot with half the GPUs.
bool is_misnumbered(const Slot& slot, const State& state) {
    const auto is_its_card = [&](const DeviceState& t) { return t.device.card.pci == slot.place; };
    return !slot.recorded && slot.place && slot.rule->follows_gpus() && std::ranges::any_of(state.devices, is_its_card);
}

// Those that may be for this slot. One that names only the first GPU of the slot's group is for the whole group.
std::vector<Waiver> waivers_for(const Slot& slot, const Layout& layout, const State& state) {
    std::vector<Waiver> waivers = state.waivers;
    // After the buses have shifted, two absent cards can be recorded at one address.
    for (const Slot& other : layout.slots)
        if (other.place == slot.place && other.assignment.name != slot.assignment.name)
            std::erase_if(waivers, [&](const Waiver& w) {
                return w.kind == Kinds::card && !w.name.empty() && w.name == other.assignment.name;
            });
    const GpuLine* line = slot.gpus.empty() ? nullptr : layout.gpu_line(slot.rule);
    for (const auto& group : line ? line->pairing.groups : std::vector<GpuGroup>{})
        for (auto& waiver : waivers)
            if (waiver.kind == Kinds::card && contains(group.gpus, slot.gpus.front()) &&
                waiver.place == layout.gpus[group.gpus.front()].pci.str())
                waiver.place.clear();
    return waivers;
}

void add_cards(Awaited& awaited, Layout& layout, const State& state) {
    for (std::size_t s = 0; s < layout.slots.size(); s++) {
        Slot& slot = layout.slots[s];
        for (const auto& waiver : state.waivers)
            if (slot.status == Slot::Status::in_doubt && waiver.kind == Kinds::card &&
                waiver.name == slot.assignment.name)
                keep(awaited, waiver);
        if (slot.status != Slot::Status::absent || !slot.assignment.required)
            continue;
        const Waiver waiver{Kinds::card, slot.assignment.pattern, slot.assignment.name,
                            slot.place ? slot.place->str() : ""};
        if (add_lack(
                awaited,
                {Lack::Kind::card, slot.rule, s, is_misnumbered(slot, state) ? std::nullopt : std::optional{waiver}},
                waivers_for(slot, layout, state), &slot))
            slot.status = Slot::Status::waived;
        else
            awaited.patterns.insert(slot.counts.begin(), slot.counts.end());
    }
    for (std::size_t s = 0; s < layout.shortfalls.size(); s++) {
        const Rule& rule = *layout.shortfalls[s].rule;
        const auto is_told = [&](const Slot& slot) {
            return slot.rule == &rule && (slot.is_lacking() || slot.status == Slot::Status::passed_through);
        };
        const unsigned found =
            layout.shortfalls[s].found + static_cast<unsigned>(std::ranges::count_if(layout.slots, is_told));
        if (!rule.is_expected(found))
            add_lack(awaited,
                     {Lack::Kind::count, &rule, s,
                      Waiver{Kinds::count, rule.name.pattern(), rule.conditions_str(), "", found}},
                     state.waivers);
    }
}

// Not if another card has taken the name for now: this function may yet bring its owner.
bool accounted_for(const PciFunction& function, const Layout& layout, const State& state) {
    const auto is_its_slot = [&](const Slot& s) { return s.place == function.pci && s.status != Slot::Status::filled; };
    return function.is_passed_through() || has_stand_in(state, function.pci) ||
           contains(state.accepted_idle, function.pci) || std::ranges::any_of(layout.slots, is_its_slot);
}

// Whether the function, once it has a device, is likely to match a line, as far as that can be told without one.
bool first_card_on_its_way(const PciFunction& function, const Rules& rules, const Machine& machine) {
    if (!function.infiniband_class)
        return false;
    Card card;
    card.pci = function.pci;
    card.pci_id = function.pci_id;
    card.driver = function.driver;
    card.link = Link::infiniband;
    const auto may_hold = [&](const Condition& c) {
        return c.holds(card, machine) || c.key() == "numa" || (c.key() == "driver" && card.driver.empty());
    };
    return std::ranges::any_of(rules.lines, [&](const Rule& rule) {
        return !rule.optional && std::ranges::all_of(rule.conditions, may_hold);
    });
}

// Whether a card like this one would be optional in the function's place.
bool optional_there(Card card, const PciFunction& function, const Rules& rules, const Machine& machine) {
    card.pci = function.pci;
    const Rule* rule = rules.match(card, machine);
    return rule && rule->optional;
}

void add_idle_functions(Awaited& awaited, const Layout& layout, const State& state, const Rules& rules,
                        const Host& host) {
    const bool none_yet = std::ranges::none_of(state.devices, &DeviceState::is_required);
    for (const auto& function : host.idle) {
        if (accounted_for(function, layout, state))
            continue;
        std::set<std::string> patterns;
        for (const auto& tracked : state.devices)
            if (tracked.is_required() && tracked.device.card.pci_id == function.pci_id &&
                links_agree(function.link(), tracked.device.card.link) &&
                !optional_there(tracked.device.card, function, rules, host.machine))
                patterns.insert(tracked.assignment->pattern);
        if (patterns.empty() && !(none_yet && first_card_on_its_way(function, rules, host.machine)))
            continue;

        // Every hot-plug begins with such a function, so a settled host misses only those that it gave up on.
        if (state.settling.done() && !contains(state.settling.awaited_functions, function.pci, &PciFunction::pci))
            continue;
        awaited.functions.push_back(function);
        awaited.patterns.merge(patterns);
        awaited.lacks.push_back(
            {Lack::Kind::function, nullptr, static_cast<std::size_t>(&function - host.idle.data())});
    }
}

} // namespace

Awaited find_awaited(Layout& layout, const State& state, const Rules& rules, const Host& host) {
    Awaited awaited;
    if (host.confined)
        return awaited;
    add_gpus(awaited, layout, state, host);
    add_cards(awaited, layout, state);
    // Whether such a device works again is not for the planner to say.
    for (const auto& waiver : state.waivers)
        if (waiver.kind == Kinds::device)
            keep(awaited, waiver);
    add_idle_functions(awaited, layout, state, rules, host);
    return awaited;
}

} // namespace rdmaname
