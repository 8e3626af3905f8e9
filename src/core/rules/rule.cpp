#include "rules/rule.h"

#include "model/text.h"

namespace rdmaname {

std::optional<RuleId> RuleId::parse(std::string_view text) {
    const auto colon = text.rfind(':');
    const auto line = colon == std::string_view::npos ? std::nullopt : parse_number<unsigned>(text.substr(colon + 1));
    return RuleId{printable(line ? text.substr(0, colon) : text), line.value_or(0)};
}

std::string RuleId::str() const {
    return line == 0 ? file : fmt::format("{}:{}", file, line);
}

NameValues Rule::values_for(const Card& card) const {
    const auto position = std::find(positions.begin(), positions.end(), card.pci) - positions.begin();
    return {.pos = start + static_cast<unsigned>(position), .card = &card};
}

std::optional<std::string> Rule::fixed_name(const Card& card) const {
    if (is_count() || name.uses(Placeholder::Source::parent) || follows_gpus())
        return std::nullopt;
    return name.render(values_for(card));
}

std::string Rule::name_at(std::size_t position) const {
    if (is_count() || name.uses(Placeholder::Source::parent) || follows_gpus())
        return {};
    return name.render({.pos = start + static_cast<unsigned>(position)});
}

bool Rule::is_expected(unsigned devices) const {
    return expect.size() == 1 ? devices >= expect.front() : contains(expect, devices);
}

bool Rule::is_usual_gpu_count(std::size_t gpus) const {
    return gpus == 0 || contains(gpu_counts, gpus);
}

bool Rule::can_serve(std::size_t gpus) const {
    return contains(gpu_counts, gpus) &&
           std::ranges::all_of(serves, [&](const auto& range) { return range.empty() || range.back() < gpus; });
}

std::vector<unsigned> Rule::gpus_served_at(const PciAddress& address) const {
    const auto position = static_cast<std::size_t>(std::ranges::find(positions, address) - positions.begin());
    return position < serves.size() ? serves[position] : std::vector<unsigned>{};
}

bool Rule::is_inapplicable(const Machine& machine) const {
    return std::ranges::any_of(conditions,
                               [&](const Condition& c) { return c.is_about_machine() && !c.holds({}, machine); });
}

const Condition* Rule::mismatch(const Card& card, const Machine& machine) const {
    return find_or_null(conditions, [&](const Condition& c) { return !c.holds(card, machine); });
}

std::string Rule::explain_mismatch(const Card& card, const Machine& machine) const {
    const Condition* condition = mismatch(card, machine);
    if (!condition)
        return "has {gpu}, which is only for physical devices that are not internal";
    const std::string fact = condition->fact(card, machine);
    return "needs " + printable(condition->str()) + ", and here it is " + (fact.empty() ? "not set" : quote(fact));
}

bool Rule::fits(const Card& card, const Machine& machine) const {
    return !mismatch(card, machine) && (!follows_gpus() || (card.kind == Kind::physical && card.pci && !card.internal));
}

bool Rule::expects_card(const Card& card) const {
    const auto singles_out = [](const Condition& c) {
        return !c.negated() && std::ranges::none_of(c.globs(), has_wildcard) &&
               (c.key() == "internal" || c.key() == "pci" || c.key() == "guid" || c.key() == "board_id");
    };
    return !card.internal || std::ranges::any_of(conditions, singles_out);
}

std::string Rule::conditions_str(Spelling spelling) const {
    return join(mapped(conditions, spelling), " ");
}

std::string Rule::str(Spelling spelling) const {
    std::string text = name.pattern() + " " + conditions_str(spelling);
    if (start != 0)
        text += fmt::format(" start={}", start);
    if (!expect.empty())
        text += " expect=" + join(numbers_as_text(expect), ",");
    if (per_gpu != 1)
        text += fmt::format(" per_gpu={}", per_gpu);
    for (const auto& range : serves)
        text += (&range == &serves.front() ? " serves=" : ",") +
                (range.empty()      ? "none"
                 : range.size() > 1 ? fmt::format("{}-{}", range.front(), range.back())
                                    : std::to_string(range.front()));
    if (gpu_counts != usual_gpu_counts)
        text += " gpus=" + join(numbers_as_text(gpu_counts), ",");
    return text + (optional ? " optional" : "") + (fabric ? " fabric" : "") + (altname ? " altname" : "");
}

const Rule* Rules::match(const Card& card, const Machine& machine, const Rule* previous) const {
    const auto found = std::find_if(list.begin() + (previous ? previous - list.data() + 1 : 0), list.end(),
                                    [&](const Rule& rule) { return rule.fits(card, machine); });
    return found == list.end() ? nullptr : &*found;
}

const Rule* Rules::match_as(const std::string& pattern, const Card& card, const Machine& machine) const {
    const Rule* rule = match(card, machine);
    while (rule && rule->follows_gpus() && rule->name.pattern() != pattern)
        rule = match(card, machine, rule);
    return rule;
}

unsigned Rules::start_of(const Rule& rule, const Machine& machine) const {
    if (!rule.name.uses(Placeholder::Source::count))
        return rule.start;
    const Rule* first = find_or_null(list, [&](const Rule& other) {
        return other.name.pattern() == rule.name.pattern() && !other.is_inapplicable(machine);
    });
    return first ? first->start : rule.start;
}

std::set<std::string> Rules::dmi_fields() const {
    std::set<std::string> fields;
    for (const auto& rule : list)
        for (const auto& condition : rule.conditions)
            if (auto field = condition.dmi_field(); !field.empty())
                fields.insert(std::move(field));
    return fields;
}

bool Rules::asks_for_cpus() const {
    return std::ranges::any_of(list,
                               [](const Rule& rule) { return contains(rule.conditions, "cpus", &Condition::key); });
}

bool Rules::has_gpu_rule(const Machine& machine) const {
    return std::ranges::any_of(list,
                               [&](const Rule& rule) { return rule.follows_gpus() && !rule.is_inapplicable(machine); });
}

bool Rules::has_serves() const {
    return std::ranges::any_of(list, [](const Rule& rule) { return !rule.serves.empty(); });
}

std::uint64_t Rules::hash() const {
    std::string text = fmt::format("{} errors\n", errors.size());
    for (const auto& rule : list)
        text += rule.str() + "\n";
    return fnv1a(text) | 1U;
}

bool Rules::mean_the_same(const Rules& other) const {
    return errors == other.errors && std::equal(list.begin(), list.end(), other.list.begin(), other.list.end(),
                                                [](const Rule& a, const Rule& b) { return a.str() == b.str(); });
}

} // namespace rdmaname
