#include "naming/awaited.h"

#include "model/text.h"

namespace rdmaname {

namespace {

bool has_stand_in(const PciFunction& function, const State& state) {
    return std::ranges::any_of(
        state.devices, [&](const DeviceState& t) { return !t.device.listed() && t.device.card.pci == function.pci; });
}

std::string why_no_device(const PciFunction& function) {
    return function.bonded ? "its PCI function is in a bond, but has no RDMA device of its own or the bond's"
                           : "its PCI function is there, but has no RDMA device";
}

bool is_required(const DeviceState& tracked) {
    return tracked.assignment && tracked.assignment->required;
}

// Whether its card is neither here nor has been replaced.
bool stands_empty(const ReservedName& reservation, const State& state) {
    const auto fills = [&](const DeviceState& t) {
        return t.assignment && same_slot(*t.assignment, reservation.entry.assignment);
    };
    return reservation.superseded_at.empty() && std::ranges::none_of(state.devices, fills);
}

void add_unmet_expects(Awaited& awaited, const State& state, const Matches& matches, const Rules& rules,
                       const Dmi& dmi) {
    for (const auto& rule : rules.lines) {
        if (rule.expect == 0 || rule.inert(dmi))
            continue;
        std::size_t found = 0;
        for (std::size_t d = 0; d < matches.size(); d++)
            if (const Device& device = state.devices[d].device;
                matches[d] == &rule && device.presence != Presence::merged && rule.expects_card(device.card))
                found++;
        if (found >= rule.expect)
            continue;
        awaited.missing.push_back(
            {Code::missing, Severity::error, "",
             rule.origin + " expects " + count_of(rule.expect, "device") + " for " + rule.name.pattern() +
                 " and matches " + std::to_string(found),
             "Look for the others in lspci and dmesg, or lower expect and run 'rdmaname apply'."});
        awaited.patterns.insert(rule.name.pattern());
        awaited.only_functions = false;
    }
}

void add_absent_entries(Awaited& awaited, const State& state, const Host& host) {
    for (const auto& reservation : state.reservations) {
        const Card& card = reservation.entry.card;
        const Assignment& assignment = reservation.entry.assignment;
        if (!assignment.required || !stands_empty(reservation, state))
            continue;
        const auto function = std::ranges::find_if(host.idle, [&](const PciFunction& f) { return f.pci == card.pci; });
        if (function != host.idle.end() && has_stand_in(*function, state))
            continue;
        awaited.missing.push_back(
            {Code::missing, Severity::error, assignment.name,
             printable(assignment.name) + " (" + card.place() + ") is missing" +
                 (function != host.idle.end() ? ": " + why_no_device(*function) : ""),
             "Look for the cause in dmesg. If the card is gone for good, run 'rdmaname accept'."});
        awaited.patterns.insert(assignment.pattern);
        awaited.only_functions = false;
    }
}

bool accounted_for(const PciFunction& function, const State& state) {
    // Not if another card has taken the name for now: this function may yet bring its owner.
    const auto was_here = [&](const ReservedName& v) {
        return v.entry.card.pci == function.pci && stands_empty(v, state);
    };
    return function.is_passed_through() || has_stand_in(function, state) ||
           contains(state.accepted_idle, function.pci) || std::ranges::any_of(state.reservations, was_here);
}

// Whether the function, once it has a device, is likely to match a line, as far as that can be told without one.
bool first_card_on_its_way(const PciFunction& function, const Rules& rules, const Dmi& dmi) {
    if (!function.infiniband_class)
        return false;
    Card card;
    card.pci = function.pci;
    card.pci_id = function.pci_id;
    card.driver = function.driver;
    card.link = Link::infiniband;
    const auto may_hold = [&](const Condition& c) {
        return c.holds(card, dmi) || (c.key() == "driver" && card.driver.empty());
    };
    return std::ranges::any_of(rules.lines, [&](const Rule& rule) {
        return !rule.optional && std::ranges::all_of(rule.conditions, may_hold);
    });
}

// Whether a card like this one would be optional in the function's place.
bool optional_there(Card card, const PciFunction& function, const Rules& rules, const Dmi& dmi) {
    card.pci = function.pci;
    const Rule* rule = rules.match(card, dmi);
    return rule && rule->optional;
}

void add_idle_functions(Awaited& awaited, const State& state, const Rules& rules, const Host& host) {
    const bool none_yet = std::ranges::none_of(state.devices, is_required);
    for (const auto& function : host.idle) {
        if (accounted_for(function, state))
            continue;
        std::set<std::string> patterns;
        for (const auto& tracked : state.devices)
            if (is_required(tracked) && tracked.device.card.pci_id == function.pci_id &&
                function.may_have_link(tracked.device.card.link) &&
                !optional_there(tracked.device.card, function, rules, host.dmi))
                patterns.insert(tracked.assignment->pattern);
        if (patterns.empty() && !(none_yet && first_card_on_its_way(function, rules, host.dmi)))
            continue;

        // Every hot-plug begins with such a function, so a settled host misses only those that it gave up on.
        const auto& before = state.settling.awaited_functions;
        if (state.settling.done &&
            std::ranges::none_of(before, [&](const PciFunction& f) { return f.pci == function.pci; }))
            continue;
        awaited.functions.push_back(function);
        awaited.patterns.merge(patterns);
        awaited.missing.push_back(
            {Code::missing, Severity::error, "",
             "the adapter at " + function.pci.str() + " (" + printable(function.pci_id) + ") has no RDMA device",
             "Look for the cause in dmesg. If it is meant to have none, run 'rdmaname accept'."});
    }
}

} // namespace

Awaited find_awaited(const State& state, const Matches& matches, const Rules& rules, const Host& host) {
    Awaited awaited;
    if (host.outside_host_namespace)
        return awaited;
    add_absent_entries(awaited, state, host);
    add_unmet_expects(awaited, state, matches, rules, host.dmi);
    add_idle_functions(awaited, state, rules, host);
    return awaited;
}

} // namespace rdmaname
