#include "model/text.h"
#include "rules/lint/lint.h"
#include "rules/lint/value_set.h"

namespace rdmaname {

namespace {

using Source = Placeholder::Source;

struct Reason {
    std::string cause;
    std::string hint;
};

std::optional<Reason> against_condition(const ValueSet& set, const std::vector<ValueSet>& line) {
    const Condition& condition = set.condition();
    const std::string text = quote(condition.str());
    if (condition.negated() && contains(condition.globs(), "*"))
        return Reason{text + " excludes every device", "Remove the condition, or the line."};
    for (const auto& other : line)
        if (&other != &set && other.condition().key() == condition.key() && set.excludes(other))
            return Reason{text + " and " + quote(other.condition().str()) + " cannot both hold",
                          "All conditions of a line must hold; list alternatives with commas."};
    if (!set.enumerates())
        return std::nullopt;

    const auto& values = condition.globs();
    if (condition.key() == "driver" && std::ranges::all_of(values, [](const auto& v) { return v.ends_with("_ib"); }))
        return Reason{text + " names an RDMA module", "The driver is that of the PCI function, such as mlx5_core."};
    const bool software_only =
        rules_out(line, "kind", "physical") && rules_out(line, "kind", "vf") && rules_out(line, "kind", "sf");
    if (software_only && !contains(values, "") &&
        contains(std::vector<std::string>{"pci", "pci_id", "driver", "board_id"}, condition.key()))
        return Reason{"a software device has no " + condition.key(), "Match it by guid or link."};
    return std::nullopt;
}

std::optional<Reason> against_line(const Rule& rule) {
    const auto line = value_sets(rule);
    for (const auto& set : line)
        if (auto reason = against_condition(set, line))
            return reason;
    if (rule.name.uses(Source::parent) && rules_out(line, "kind", "vf") && rules_out(line, "kind", "sf"))
        return Reason{"its name needs a parent function, and its kind rules that out", "Use kind=vf."};
    if (rule.follows_gpus() && (rules_out(line, "kind", "physical") || rules_out(line, "internal", "no")))
        return Reason{"{gpu} is only for physical devices that are not internal",
                      "Name a VF after its parent: {pf}v{vf}."};
    for (const Placeholder* placeholder : rule.name.card_placeholders())
        if (const std::string kind{to_string(placeholder->kind)}; rules_out(line, "kind", kind))
            return Reason{"its name has " + std::string{placeholder->name} + ", and its kind rules that out",
                          "Use kind=" + kind + "."};
    return std::nullopt;
}

} // namespace

std::optional<Finding> find_contradiction(const Rule& rule) {
    if (const auto reason = against_line(rule))
        return Finding{Code::never_matches, Severity::warning, "",
                       rule.origin + " can name no device: " + reason->cause, reason->hint};
    if (!rule.positions.empty() && !rule.expect.empty() && rule.expect.back() > rule.positions.size())
        return Finding{Code::never_matches, Severity::warning, "",
                       fmt::format("{} expects {} and has names for {}", rule.origin,
                                   count_of(rule.expect.back(), "device"), rule.positions.size()),
                       "Lower expect, or add the missing addresses."};
    return std::nullopt;
}

} // namespace rdmaname
