#include "naming/awaited.h"

#include "model/text.h"
#include "naming/stand_ins.h"

namespace rdmaname {

namespace {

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

bool is_listed_absent(const Awaited& awaited, const MissingDevice& device) {
    return std::ranges::any_of(awaited.absent, [&](const MissingDevice& other) {
        return (device.pci && other.pci == device.pci) || (!device.name.empty() && other.name == device.name);
    });
}

// Takes out those that are waived.
void apply_waivers(Awaited& awaited, Demands& demands, const State& state) {
    std::erase_if(demands, [&](const Demand& demand) {
        const auto waiver = std::ranges::find_if(state.waivers, [&](const Waiver& w) {
            return w.pattern == demand.rule->name.pattern() && contains(demand.lacks, w.lack);
        });
        if (waiver == state.waivers.end())
            return false;
        awaited.waivers.push_back(*waiver);
        awaited.waived.push_back({Code::waived, Severity::warning, demand.finding.device, demand.finding.message,
                                  "Repair it when you can. Until then, 'rdmaname accept --force' has waived it."});
        return true;
    });
}

// A plain `accept` forgets the card, and does not help if the rules ask for it too.
std::string how_to_do_without(const Assignment& assignment, const Demands& demands, const Matching& matching) {
    for (const auto& line : matching.gpu_lines)
        if (const auto rival = line.rivals.find(assignment.name); rival != line.rivals.end())
            return "If the card is gone for good, keep the spare at " + rival->second.str() + " off " +
                   line.rule->origin +
                   ", or it will take the name. Then run 'rdmaname apply' and 'rdmaname accept --force'.";
    const bool is_demanded = std::ranges::any_of(demands, [&](const Demand& demand) {
        return demand.rule->name.pattern() == assignment.pattern || demand.patterns.contains(assignment.pattern);
    });
    return std::string{"If the card is gone for good, run 'rdmaname accept"} + (is_demanded ? " --force'." : "'.");
}

void add_absent_entries(Awaited& awaited, const State& state, const Demands& demands, const Matching& matching,
                        const Host& host) {
    for (const auto& reservation : state.reservations) {
        const Card& card = reservation.entry.card;
        const Assignment& assignment = reservation.entry.assignment;
        const bool is_idle = std::ranges::any_of(host.idle, [&](const PciFunction& f) { return f.pci == card.pci; });
        if (!assignment.required || !stands_empty(reservation, state) || (is_idle && has_stand_in(state, *card.pci)))
            continue;
        awaited.missing.push_back({Code::missing, Severity::error, assignment.name,
                                   say_missing(assignment.name, card, host),
                                   "Look for the cause in dmesg. " + how_to_do_without(assignment, demands, matching)});
        awaited.absent.push_back({assignment.name, card.pci, assignment.rule});
        awaited.patterns.insert(assignment.pattern);
        awaited.only_functions = false;
    }
}

void add_demands(Awaited& awaited, const Demands& demands) {
    const Awaited recorded = awaited;
    for (const auto& demand : demands) {
        const std::string& pattern = demand.rule->name.pattern();
        awaited.patterns.insert(pattern);
        awaited.patterns.insert(demand.patterns.begin(), demand.patterns.end());
        awaited.only_functions = false;
        if (!demand.lacks.empty())
            awaited.waivable.push_back({pattern, demand.lacks.front()});
        // The record knows the card better.
        if (std::ranges::any_of(demand.absent, [&](const MissingDevice& d) { return is_listed_absent(recorded, d); }))
            continue;
        Finding& finding = awaited.missing.emplace_back(demand.finding);
        if (!demand.lacks.empty())
            finding.fix.advice += " To run this machine as it is, use 'rdmaname accept --force'.";
        append(awaited.absent, demand.absent);
    }
}

bool accounted_for(const PciFunction& function, const State& state) {
    // Not if another card has taken the name for now: this function may yet bring its owner.
    const auto was_here = [&](const ReservedName& v) {
        return v.entry.card.pci == function.pci && stands_empty(v, state);
    };
    return function.is_passed_through() || has_stand_in(state, function.pci) ||
           contains(state.accepted_idle, function.pci) || std::ranges::any_of(state.reservations, was_here);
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

void add_idle_functions(Awaited& awaited, const State& state, const Rules& rules, const Host& host) {
    const bool none_yet = std::ranges::none_of(state.devices, is_required);
    for (const auto& function : host.idle) {
        if (accounted_for(function, state))
            continue;
        std::set<std::string> patterns;
        for (const auto& tracked : state.devices)
            if (is_required(tracked) && tracked.device.card.pci_id == function.pci_id &&
                links_agree(function.link(), tracked.device.card.link) &&
                !optional_there(tracked.device.card, function, rules, host.machine))
                patterns.insert(tracked.assignment->pattern);
        if (patterns.empty() && !(none_yet && first_card_on_its_way(function, rules, host.machine)))
            continue;

        // Every hot-plug begins with such a function, so a settled host misses only those that it gave up on.
        const auto& before = state.settling.awaited_functions;
        if (state.settling.done &&
            std::ranges::none_of(before, [&](const PciFunction& f) { return f.pci == function.pci; }))
            continue;
        awaited.functions.push_back(function);
        awaited.patterns.merge(patterns);
        if (is_listed_absent(awaited, {"", function.pci, ""}))
            continue;
        awaited.missing.push_back(
            {Code::missing, Severity::error, "",
             "the adapter at " + function.pci.str() + " (" + printable(function.pci_id) + ") has no RDMA device",
             "Look for the cause in dmesg. If it is meant to have none, run 'rdmaname accept'."});
    }
}

} // namespace

Awaited find_awaited(const State& state, const Matching& matching, const Rules& rules, const Host& host) {
    Awaited awaited;
    if (host.confined)
        return awaited;
    Demands demands = unmet_by_gpus(state, matching, host);
    append(demands, unmet_expects(state, matching, rules, host));
    apply_waivers(awaited, demands, state);
    add_absent_entries(awaited, state, demands, matching, host);
    add_demands(awaited, demands);
    add_idle_functions(awaited, state, rules, host);
    return awaited;
}

} // namespace rdmaname
