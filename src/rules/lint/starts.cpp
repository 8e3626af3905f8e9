// Lines of one file that share a count, and disagree on where it starts.

#include "model/text.h"
#include "rules/lint/line_index.h"
#include "rules/lint/lint.h"

namespace rdmaname {
namespace {

// Lines for different machines may well start differently.
bool is_live_wherever(const Rule& first, const Rule& later) {
    return std::ranges::all_of(first.conditions, [&](const Condition& condition) {
        return !condition.is_about_machine() ||
               std::ranges::any_of(later.conditions, [&](const Condition& c) { return c.str() == condition.str(); });
    });
}

} // namespace

Findings find_other_starts(const Rules& rules) {
    Findings findings;
    std::map<std::pair<std::string, std::string>, LineIndex> leaders;
    for (const auto& rule : rules.lines) {
        if (!rule.name.uses(Placeholder::Source::count))
            continue;
        auto& earlier = leaders[{file_of(rule.origin), rule.name.pattern()}];
        const Rule* first = earlier.find_first(rule, [&](const Rule& r) { return is_live_wherever(r, rule); });
        if (!first)
            earlier.add(rule, [](const Condition& c) { return c.is_about_machine(); });
        else if (first->start != rule.start && !rule.shipped)
            findings.push_back(
                {Code::other_start, Severity::warning, "",
                 fmt::format("{}: {} starts at {} here, but {} comes first and starts it at {}", rule.origin,
                             quote(rule.name.pattern()), rule.start, first->origin, first->start),
                 "Lines with one name share a count: give them the same start."});
    }
    return findings;
}

} // namespace rdmaname
