#include "naming/retention.h"

#include "model/text.h"
#include "rules/parse_line.h"
#include "rules/syntax_error.h"

#include <algorithm>
#include <set>

namespace rdmaname {

namespace {

// The record is outside text, and may have been written by a later release.
std::optional<Rule> parse_recorded(const std::string& text) {
    try {
        return parse_line(text);
    } catch (const SyntaxError&) {
        return std::nullopt;
    }
}

// Of the admin's new lines with that name, the one that has most of its conditions. A line that was deleted has none.
const Rule* new_version_of(const Rule& old, const Rules& rules, const Record& record) {
    const Rule* nearest = nullptr;
    std::ptrdiff_t most_alike = -1;
    for (const auto& rule : rules.lines) {
        if (rule.shipped || rule.name.pattern() != old.name.pattern() || contains(record.lines, rule.str()))
            continue;
        const auto alike = std::ranges::count_if(
            rule.conditions, [&](const Condition& c) { return contains(old.conditions, c.str(), &Condition::str); });
        if (alike > most_alike)
            std::tie(nearest, most_alike) = std::pair{&rule, alike};
    }
    return nearest;
}

std::optional<RetainedLine> retain(const Rule& old, const Rules& rules, const Record& record, const Machine& machine) {
    const std::string& pattern = old.name.pattern();
    const Rule* edited = new_version_of(old, rules, record);
    if (!edited)
        return std::nullopt;
    const Card* unmatched = nullptr;
    for (const auto& [card, assignment, bridges] : record.entries) {
        if (assignment.pattern != pattern || !old.fits(card, machine))
            continue;
        if (edited->fits(card, machine))
            return std::nullopt;
        if (!unmatched && !rules.match_as(pattern, card, machine))
            unmatched = &card;
    }
    if (!unmatched)
        return std::nullopt;
    const auto fits = [&](const auto& known) { return edited->fits(known.card, machine); };
    const bool takes_others = std::ranges::any_of(record.entries, fits) || std::ranges::any_of(record.others, fits);
    return RetainedLine{old.str(), edited->origin, edited->explain_mismatch(*unmatched, machine),
                        takes_others && !edited->is_count()};
}

} // namespace

std::vector<RetainedLine> lines_to_retain(const Rules& rules, const Record& record, const MachineReader& machine_for) {
    // While a file has an error, all recorded names are kept anyway.
    std::set<std::string> gone{record.lines.begin(), rules.errors.empty() ? record.lines.end() : record.lines.begin()};
    for (auto rule = rules.lines.begin(); !gone.empty() && rule != rules.lines.end(); ++rule)
        gone.erase(rule->str());
    if (gone.empty())
        return {};

    Rules both = rules;
    for (const auto& text : record.lines)
        if (auto old = gone.contains(text) ? parse_recorded(text) : std::nullopt)
            both.lines.push_back(std::move(*old));
    const Machine machine = machine_for(both);
    std::vector<RetainedLine> retained;
    for (std::size_t old = rules.lines.size(); old < both.lines.size(); old++)
        if (auto line = retain(both.lines[old], rules, record, machine))
            retained.push_back(std::move(*line));
    return retained;
}

Rules with_retained_lines(Rules rules, const std::vector<RetainedLine>& retained) {
    std::size_t number = 0;
    for (const auto& line : retained)
        if (auto rule = parse_recorded(line.text)) {
            std::erase_if(rules.lines, [&](const Rule& r) { return line.overrides && r.origin == line.edited; });
            rule->origin = fmt::format("{}:{}", retained_file, ++number);
            rule->retained = line;
            rules.lines.push_back(std::move(*rule));
        }
    return rules;
}

} // namespace rdmaname
