#include "rules/lint/lint.h"
#include "rules/lint/value_set.h"

namespace rdmaname {
namespace {

using Line = std::vector<ValueSet>;

bool matches_all(const ValueSet& set) {
    return !set.condition().negated() && set.condition().globs().front() == "*";
}

bool shadows(const Line& earlier, const Line& later) {
    return !earlier.empty() && std::ranges::all_of(earlier, [&](const ValueSet& needed) {
        return matches_all(needed) || std::ranges::any_of(later, [&](const ValueSet& given) {
                   return given.condition().key() == needed.condition().key() && needed.follows_from(given);
               });
    });
}

} // namespace

Findings find_shadowed(const Rules& rules, const RuleFilter& reported) {
    Findings findings;
    std::vector<Line> earlier;
    for (const auto& rule : rules.lines) {
        Line line = value_sets(rule);
        const auto winner = std::ranges::find_if(earlier, [&](const Line& other) { return shadows(other, line); });
        if (winner != earlier.end() && reported(rule))
            findings.push_back({Code::shadowed, Severity::warning, "",
                                rule.origin +
                                    " never decides: " + rules.lines.begin()[winner - earlier.begin()].origin +
                                    " matches all its devices first",
                                "Put the narrower line first; files are read in the order of their names."});
        // A {gpu} line passes on the cards that it does not pair.
        earlier.push_back(rule.follows_gpus() ? Line{} : std::move(line));
    }
    return findings;
}

} // namespace rdmaname
