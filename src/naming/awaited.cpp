#include "naming/awaited.h"

#include "model/text.h"

namespace rdmaname {

namespace {

// Bonded functions share one RDMA device, which sits on one of them.
bool merged_into_bond(const IdleFunction& function, const State& state) {
    return function.bonded || std::any_of(state.devices.begin(), state.devices.end(), [&](const Tracked& t) {
               const auto& pci = t.device.card.pci;
               return pci && pci->domain == function.pci.domain && pci->bus == function.pci.bus &&
                      pci->slot == function.pci.slot && t.first_name.find("_bond_") != std::string::npos;
           });
}

bool is_required(const Tracked& tracked) {
    return tracked.claim && tracked.claim->required;
}

// Whether its card is neither here nor has been replaced.
bool stands_empty(const Vacancy& vacancy, const State& state) {
    const auto fills = [&](const Tracked& t) { return t.claim && same_slot(*t.claim, vacancy.entry.claim); };
    return vacancy.superseded_at.empty() && std::none_of(state.devices.begin(), state.devices.end(), fills);
}

void add_unmet_expects(Awaited& awaited, const Matches& matches, const Rules& rules, const Dmi& dmi) {
    for (const auto& rule : rules.lines) {
        if (rule.expect == 0 || rule.inert(dmi))
            continue;
        const auto found = static_cast<std::size_t>(std::count(matches.begin(), matches.end(), &rule));
        if (found >= rule.expect)
            continue;
        awaited.missing.push_back(
            {"missing", Severity::error, "",
             rule.origin + " expects " + count_of(rule.expect, "device") + " for " + rule.name.pattern() +
                 " and matches " + std::to_string(found),
             "Look for the others in lspci and dmesg, or lower expect and run 'rdmaname apply'."});
        awaited.patterns.insert(rule.name.pattern());
        awaited.only_functions = false;
    }
}

void add_absent_entries(Awaited& awaited, const State& state, const Host& host) {
    for (const auto& vacancy : state.vacancies) {
        const Card& card = vacancy.entry.card;
        const Claim& claim = vacancy.entry.claim;
        if (!claim.required || !stands_empty(vacancy, state))
            continue;
        const auto function =
            std::find_if(host.idle.begin(), host.idle.end(), [&](const IdleFunction& f) { return f.pci == card.pci; });
        if (function != host.idle.end() && merged_into_bond(*function, state))
            continue;
        awaited.missing.push_back(
            {"missing", Severity::error, claim.name,
             printable(claim.name) + " (" + card.place() + ") is missing" +
                 (function != host.idle.end() ? ": its PCI function is there, but has no RDMA device" : ""),
             "Look for the cause in dmesg. If the card is gone for good, run 'rdmaname accept'."});
        awaited.patterns.insert(claim.pattern);
        awaited.only_functions = false;
    }
}

bool accounted_for(const IdleFunction& function, const State& state) {
    // Not if another card has taken the name for now: this function may yet bring its owner.
    const auto was_here = [&](const Vacancy& v) { return v.entry.card.pci == function.pci && stands_empty(v, state); };
    return function.driver.find("vfio") != std::string::npos || merged_into_bond(function, state) ||
           contains(state.accepted_idle, function.pci) ||
           std::any_of(state.vacancies.begin(), state.vacancies.end(), was_here);
}

// Whether the function, once it has a device, is likely to match a line, as far as that can be told without one.
bool first_card_on_its_way(const IdleFunction& function, const Rules& rules, const Dmi& dmi) {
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
    return std::any_of(rules.lines.begin(), rules.lines.end(), [&](const Rule& rule) {
        return !rule.optional && std::all_of(rule.conditions.begin(), rule.conditions.end(), may_hold);
    });
}

// Whether a card like this one would be optional in the function's place.
bool optional_there(Card card, const IdleFunction& function, const Rules& rules, const Dmi& dmi) {
    card.pci = function.pci;
    const Rule* rule = rules.match(card, dmi);
    return rule && rule->optional;
}

void add_idle_functions(Awaited& awaited, const State& state, const Rules& rules, const Host& host) {
    const bool none_yet = std::none_of(state.devices.begin(), state.devices.end(), is_required);
    for (const auto& function : host.idle) {
        if (accounted_for(function, state))
            continue;
        std::set<std::string> patterns;
        for (const auto& tracked : state.devices)
            if (is_required(tracked) && tracked.device.card.pci_id == function.pci_id &&
                !optional_there(tracked.device.card, function, rules, host.dmi))
                patterns.insert(tracked.claim->pattern);
        if (patterns.empty() && !(none_yet && first_card_on_its_way(function, rules, host.dmi)))
            continue;

        // Every hot-plug begins with such a function, so a settled host misses only those that it gave up on.
        const auto& before = state.settling.awaited_functions;
        if (state.settling.done &&
            std::none_of(before.begin(), before.end(), [&](const IdleFunction& f) { return f.pci == function.pci; }))
            continue;
        awaited.functions.push_back(function);
        awaited.patterns.merge(patterns);
        awaited.missing.push_back(
            {"missing", Severity::error, "",
             "the adapter at " + function.pci.str() + " (" + printable(function.pci_id) + ") has no RDMA device",
             "Look for the cause in dmesg. If it is meant to have none, run 'rdmaname accept'."});
    }
}

} // namespace

Awaited find_awaited(const State& state, const Matches& matches, const Rules& rules, const Host& host) {
    Awaited awaited;
    add_absent_entries(awaited, state, host);
    add_unmet_expects(awaited, matches, rules, host.dmi);
    add_idle_functions(awaited, state, rules, host);
    return awaited;
}

} // namespace rdmaname
