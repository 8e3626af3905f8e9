#include "naming/rule_change.h"

#include "naming/assignment.h"

namespace rdmaname {

namespace {

// Brings the assignment up to date with its line, if it still has one.
bool renew(Assignment& assignment, const Card& card, const Rules& rules, const Machine& machine) {
    const Rule* rule = rules.match(card, machine);
    // Whether a {gpu} line takes the card is not known from the card alone.
    while (rule && rule->follows_gpus() && rule->name.pattern() != assignment.pattern)
        rule = rules.match(card, machine, rule);
    if (!rule || rule->name.pattern() != assignment.pattern || rules.start_of(*rule, machine) != assignment.start ||
        fixed_name(*rule, card).value_or(assignment.name) != assignment.name)
        return false;
    assignment.required = rule->requires_card(card);
    assignment.rule = rule->origin;
    return true;
}

} // namespace

void review_reservations(State& state, const Rules& rules, const Machine& machine) {
    std::vector<ReservedName> kept;
    for (auto& reservation : state.reservations)
        if (renew(reservation.entry.assignment, reservation.entry.card, rules, machine))
            kept.push_back(std::move(reservation));
    state.reservations = std::move(kept);
}

void review_settled(State& state, const Rules& rules, const Host& host) {
    for (auto& tracked : state.devices)
        if (tracked.settled && tracked.assignment)
            tracked.settled = renew(*tracked.assignment, tracked.device.card, rules, host.machine);

    const Matching matching = match_devices(state, rules, host);
    const Matches& matches = matching.matches;
    std::set<std::string> fixed_names;
    for (std::size_t d = 0; d < matches.size(); d++) {
        if (const auto name = matches[d] ? fixed_name(*matches[d], state.devices[d].device.card) : std::nullopt)
            fixed_names.insert(*name);
        if (const std::string* name = matching.gpu_name(d, state))
            fixed_names.insert(*name);
    }

    for (std::size_t d = 0; d < matches.size(); d++) {
        DeviceState& tracked = state.devices[d];
        if (!tracked.settled || !tracked.assignment)
            continue;
        Assignment& assignment = *tracked.assignment;
        const bool still_valid = matches[d] && matches[d]->name.pattern() == assignment.pattern &&
                                 !(assignment.number && !assignment.keeps() && fixed_names.contains(assignment.name));
        // Its parent may be about to change names. It gets its own number back through the reservation.
        const bool follows_parent = still_valid && matches[d]->name.uses(Placeholder::Source::parent);
        if (follows_parent)
            state.reservations.push_back({{tracked.device.card, assignment}, false, ""});
        tracked.settled = still_valid && !follows_parent;
    }
}

} // namespace rdmaname
