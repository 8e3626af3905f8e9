#include "naming/awaited.h"

#include "model/text.h"
#include "naming/missing.h"
#include "naming/stand_ins.h"

namespace rdmaname {

namespace {

using Kinds = Waiver::Kind;

bool is_about(const Waiver& waiver, const Lack& lack, const Waiver& wanted) {
    if (waiver.kind == Kinds::gpu || wanted.kind == Kinds::gpu)
        return waiver.kind == wanted.kind && waiver.place == wanted.place;
    if (waiver.name.empty() && waiver.place.empty())
        return waiver.pattern == wanted.pattern && !lack.is_recorded;
    if (waiver.kind == Kinds::count || wanted.kind == Kinds::count)
        return waiver.kind == wanted.kind && waiver.pattern == wanted.pattern && waiver.name == wanted.name;
    return waiver.is_for(wanted.name, wanted.place);
}

// A count stays waived while it is no further from what is expected than it was.
bool is_enough(const Waiver& waiver, const Lack& lack) {
    const unsigned found = lack.waiver.value().number;
    return waiver.kind == Kinds::device || (lack.is_excess ? found == waiver.number : found >= waiver.number);
}

void keep(Awaited& awaited, const Waiver& waiver) {
    if (!contains(awaited.waivers, waiver))
        awaited.waivers.push_back(waiver);
}

// Returns whether it is waived.
bool add_lack(Awaited& awaited, Lack lack, const State& state) {
    for (const auto& waiver : state.waivers) {
        if (!lack.waiver || !is_about(waiver, lack, *lack.waiver))
            continue;
        const bool is_waived = is_enough(waiver, lack);
        keep(awaited, is_waived && waiver.kind != Kinds::device ? *lack.waiver : waiver);
        if (!is_waived)
            continue;
        awaited.waived.push_back(waived_lack(lack));
        for (auto& device : lack.absent)
            device.waived = true;
        append(awaited.absent, lack.absent);
        return true;
    }
    awaited.missing.push_back(std::move(lack.finding));
    awaited.patterns.merge(lack.patterns);
    awaited.only_functions = false;
    append(awaited.absent, lack.absent);
    if (lack.waiver)
        awaited.waivable.push_back(*lack.waiver);
    return false;
}

void add_gpus(Awaited& awaited, const Layout& layout, const State& state, const Host& host) {
    for (const auto& line : layout.gpu_lines) {
        if (line.rule->optional || !line.has_cards || line.is_inert())
            continue;
        for (unsigned gpu = 0; gpu < layout.gpus.size(); gpu++)
            if (!contains(host.topology.gpus, layout.gpus[gpu].pci, &PciEndpoint::pci))
                add_lack(awaited, absent_gpu(gpu, line, layout, host), state);
        if (line.doubts_gpu_count)
            add_lack(awaited, wrong_gpu_count(line, layout, state), state);
        for (const auto& group : line.pairing.groups)
            if (group.is_short() && !line.doubts_gpu_count)
                if (Lack lack = cards_in_doubt(line, group, layout); !lack.absent.empty())
                    add_lack(awaited, std::move(lack), state);
    }
}

void add_cards(Awaited& awaited, Layout& layout, const State& state, const Host& host) {
    for (auto& slot : layout.slots) {
        if (slot.status == Slot::Status::absent && slot.assignment.required &&
            add_lack(awaited, absent_card(slot, layout, state, host), state))
            slot.status = Slot::Status::waived;
        for (const auto& waiver : state.waivers)
            if (slot.status == Slot::Status::in_doubt && waiver.kind == Kinds::card &&
                waiver.name == slot.assignment.name)
                keep(awaited, waiver);
    }
    for (const auto& shortfall : layout.shortfalls) {
        const auto is_told = [&](const Slot& s) { return s.rule == shortfall.rule && s.is_lacking(); };
        const unsigned found = shortfall.found + static_cast<unsigned>(std::ranges::count_if(layout.slots, is_told));
        if (!shortfall.rule->is_expected(found))
            add_lack(awaited, wrong_count(shortfall, found), state);
    }
}

// Whether they work again is not for the planner to say.
void add_broken_devices(Awaited& awaited, const State& state) {
    for (const auto& waiver : state.waivers)
        if (waiver.kind == Kinds::device)
            keep(awaited, waiver);
    for (const auto& tracked : state.devices)
        if (const Device& device = tracked.device; device.listed() && state.waiver_of(device))
            awaited.waived.push_back(waived_device(device.name));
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
        if (contains(awaited.absent, function.pci, &MissingDevice::pci))
            continue;
        awaited.missing.push_back(
            {Code::missing, Severity::error, "",
             "the adapter at " + function.pci.str() + " (" + printable(function.pci_id) + ") has no RDMA device",
             "Look for the cause in dmesg. If it is meant to have none, run 'rdmaname accept'."});
    }
}

} // namespace

Awaited find_awaited(Layout& layout, const State& state, const Rules& rules, const Host& host) {
    Awaited awaited;
    if (host.confined)
        return awaited;
    add_gpus(awaited, layout, state, host);
    add_cards(awaited, layout, state, host);
    add_broken_devices(awaited, state);
    add_idle_functions(awaited, layout, state, rules, host);
    return awaited;
}

} // namespace rdmaname
