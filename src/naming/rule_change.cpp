#include "naming/rule_change.h"

#include "naming/claims.h"

namespace rdmaname {

namespace {

// Brings the claim up to date with its line, if it still has one.
bool renew(Claim& claim, const Card& card, const Rule* rule) {
    if (!rule || rule->name.pattern() != claim.pattern || rule->start != claim.start ||
        fixed_name(*rule, card).value_or(claim.name) != claim.name)
        return false;
    claim.required = rule->requires_card(card);
    claim.rule = rule->origin;
    return true;
}

} // namespace

void review_vacancies(State& state, const Rules& rules, const Dmi& dmi) {
    std::vector<Vacancy> kept;
    for (auto& vacancy : state.vacancies)
        if (renew(vacancy.entry.claim, vacancy.entry.card, rules.match(vacancy.entry.card, dmi)))
            kept.push_back(std::move(vacancy));
    state.vacancies = std::move(kept);
}

void review_settled(State& state, const Rules& rules, const Dmi& dmi) {
    const Matches matches = match_devices(state, rules, dmi);
    std::set<std::string> fixed_names;
    for (std::size_t d = 0; d < matches.size(); d++)
        if (const auto name = matches[d] ? fixed_name(*matches[d], state.devices[d].device.card) : std::nullopt)
            fixed_names.insert(*name);

    for (std::size_t d = 0; d < matches.size(); d++) {
        Tracked& tracked = state.devices[d];
        if (!tracked.settled || !tracked.claim)
            continue;
        Claim& claim = *tracked.claim;
        const bool still_valid = renew(claim, tracked.device.card, matches[d]) &&
                                 !(claim.number && !claim.keeps() && fixed_names.contains(claim.name));
        // Its parent may be about to change names. It gets its own number back through the vacancy.
        const bool follows_parent = still_valid && matches[d]->name.uses(NameTemplate::Field::pf);
        if (follows_parent)
            state.vacancies.push_back({{tracked.device.card, claim}, false, ""});
        tracked.settled = still_valid && !follows_parent;
    }
}

} // namespace rdmaname
