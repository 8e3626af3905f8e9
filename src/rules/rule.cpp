#include "rules/rule.h"

namespace rdmaname {

bool Rule::inert(const Dmi& dmi) const {
    return std::ranges::any_of(conditions,
                               [&](const Condition& c) { return !c.dmi_field().empty() && !c.holds({}, dmi); });
}

const Condition* Rule::mismatch(const Card& card, const Dmi& dmi) const {
    for (const auto& condition : conditions)
        if (!condition.holds(card, dmi))
            return &condition;
    return nullptr;
}

bool Rule::expects_card(const Card& card) const {
    const auto singles_out = [](const Condition& c) {
        return !c.negated() && std::ranges::none_of(c.globs(), has_wildcard) &&
               (c.key() == "internal" || c.key() == "pci" || c.key() == "guid" || c.key() == "board_id");
    };
    return !card.internal || std::ranges::any_of(conditions, singles_out);
}

std::string Rule::str() const {
    std::string text = name.pattern();
    for (const auto& condition : conditions)
        text += " " + condition.str();
    if (start != 0)
        text += " start=" + std::to_string(start);
    if (expect != 0)
        text += " expect=" + std::to_string(expect);
    return text + (optional ? " optional" : "") + (fabric ? " fabric" : "");
}

const Rule* Rules::match(const Card& card, const Dmi& dmi) const {
    for (const auto& rule : lines)
        if (!rule.mismatch(card, dmi))
            return &rule;
    return nullptr;
}

unsigned Rules::start_of(const Rule& rule, const Dmi& dmi) const {
    if (!rule.name.uses(Placeholder::Source::count))
        return rule.start;
    const auto first = std::ranges::find_if(
        lines, [&](const Rule& line) { return line.name.pattern() == rule.name.pattern() && !line.inert(dmi); });
    return first == lines.end() ? rule.start : first->start;
}

std::set<std::string> Rules::dmi_fields() const {
    std::set<std::string> fields;
    for (const auto& rule : lines)
        for (const auto& condition : rule.conditions)
            if (auto field = condition.dmi_field(); !field.empty())
                fields.insert(std::move(field));
    return fields;
}

bool Rules::mean_the_same(const Rules& other) const {
    return errors == other.errors && std::equal(lines.begin(), lines.end(), other.lines.begin(), other.lines.end(),
                                                [](const Rule& a, const Rule& b) { return a.str() == b.str(); });
}

} // namespace rdmaname
