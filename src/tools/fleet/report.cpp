#include "fleet/report.h"

#include "model/text.h"
#include "report/ranges.h"
#include "report/terminal.h"
#include "store/json.h"

namespace rdmaname {
namespace {

struct AspectWords {
    const char* key;
    const char* noun;
    Code code;
    Severity severity;
    const char* advice;
};

AspectWords words_for(Aspect aspect) {
    constexpr const char* see_doctor = "Run 'rdmaname doctor' there.";
    constexpr const char* see_plan = "'rdmaname plan -v' there shows why each device has its name.";
    constexpr const char* see_cables = "Check its cables; 'rdmaname list' there shows the adapter's address.";
    constexpr std::array<AspectWords, aspect_count + 1> words{
        {{"card", "presence", Code::other_card, Severity::error, see_doctor},
         {"name", "name", Code::other_name, Severity::error, see_plan},
         {"link", "link layer", Code::other_link, Severity::error, "Set it there with mlxconfig, and reboot."},
         {"state", "port state", Code::other_state, Severity::warning, see_doctor},
         {"pkey", "partition key", Code::other_pkey, Severity::error, "See rdmaname.findings(7) on partitions."},
         {"rule", "rule", Code::other_rule, Severity::warning, see_plan},
         {"firmware", "firmware", Code::other_firmware, Severity::warning, "Give the nodes the same firmware."},
         {"gpu", "GPU", Code::other_gpu, Severity::error, "'rdmaname list --tree' there shows the pairs."},
         {"subnet_prefix", "InfiniBand subnet", Code::other_subnet, Severity::warning, see_cables},
         {"ip_subnet", "IP subnet", Code::other_subnet, Severity::warning, see_cables},
         {"rate", "link rate", Code::slow_link, Severity::warning, see_cables},
         {"pcie_width", "PCIe width", Code::slow_link, Severity::warning, "Reseat the adapter."},
         {"gpus", "number of GPUs", Code::other_gpu, Severity::error, "'rdmaname list --tree' there shows the GPUs."}}};
    return words.at(static_cast<std::size_t>(aspect));
}

struct FleetFinding {
    Finding finding;
    std::vector<std::string> nodes;
};

// "the firmware of mlx5_ib[0-3]"
std::string subject_of(const Difference& difference) {
    return "the " + std::string{words_for(difference.aspect).noun} +
           (difference.devices.empty() ? "" : " of " + fold_names(difference.devices));
}

std::string how_it_differs(const Difference& difference, const std::string& usual) {
    const std::string devices = fold_names(difference.devices);
    const std::string& found = difference.value_groups.front().value;
    if (difference.aspect == Aspect::name)
        return usual + " is called " + found;
    if (difference.aspect != Aspect::card)
        return subject_of(difference) + " is " + found + ", not " + usual;
    if (found == card_present)
        return "it has " + devices + " (" + difference.model + "), which most do not";
    return devices + (difference.devices.size() == 1 ? " is missing" : " are missing") +
           (found == card_deviceless ? "; the PCI function is there, with no RDMA device" : "");
}

std::string how_they_split(const Difference& difference) {
    constexpr std::size_t most_value_groups = 6;
    std::vector<std::string> value_groups;
    for (const auto& value_group : difference.value_groups)
        if (value_groups.size() < most_value_groups)
            value_groups.push_back(value_group.value + " on " + fold_names(value_group.nodes));
    if (const std::size_t more = difference.value_groups.size() - value_groups.size(); more > 0)
        value_groups.push_back(fmt::format("{} more", more));
    return "there is no majority for " + subject_of(difference) + ": " + join(value_groups, "; ");
}

FleetFinding finding_for(const Difference& difference) {
    const AspectWords words = words_for(difference.aspect);
    FleetFinding reported{{Code::no_majority, words.severity,
                           difference.devices.size() == 1 ? difference.devices.front() : "", "", words.advice},
                          {}};
    for (const auto& value_group : difference.value_groups)
        append(reported.nodes, value_group.nodes);
    if (!difference.usual) {
        reported.finding.message = printable(how_they_split(difference));
        return reported;
    }
    reported.finding.code = words.code;
    reported.finding.message =
        printable(fold_names(reported.nodes) + ": " + how_it_differs(difference, *difference.usual));
    // A node that has more than its peers can run their jobs.
    const std::string& found = difference.value_groups.front().value;
    if (difference.aspect == Aspect::gpus ? natural_less(*difference.usual, found)
                                          : difference.aspect == Aspect::card && found == card_present)
        reported.finding.severity = Severity::warning;
    return reported;
}

std::vector<FleetFinding> findings_of(const Group& group) {
    auto findings = mapped(group.differences, finding_for);
    if (group.may_lack_cards)
        findings.push_back({{Code::fewer_cards, Severity::warning, "",
                             printable(fold_names(group.nodes)) + ": only some of the adapters of another group",
                             "If that is the same hardware, the rest are missing: run 'rdmaname doctor' there."},
                            group.nodes});
    else if (group.nodes.size() == 1)
        findings.push_back({{Code::no_peer, Severity::warning, "",
                             printable(group.nodes.front()) + ": no other node has this hardware",
                             "'rdmaname status' there checks it by itself."},
                            group.nodes});
    return findings;
}

std::vector<FleetFinding> findings_of(const std::vector<LostNode>& lost) {
    std::map<std::string, std::vector<std::string>> by_cause;
    for (const auto& [name, why] : lost)
        by_cause[why].push_back(name);
    std::vector<FleetFinding> findings;
    findings.reserve(by_cause.size());
    for (const auto& [why, nodes] : by_cause)
        findings.push_back({{Code::no_listing, Severity::error, "", printable(fold_names(nodes) + ": " + why),
                             "Run 'rdmaname list --json' there."},
                            nodes});
    return findings;
}

std::vector<FleetFinding> findings_of(const Comparison& comparison) {
    std::vector<FleetFinding> all;
    for (const auto& group : comparison.groups)
        append(all, findings_of(group));
    append(all, findings_of(comparison.lost));
    return all;
}

Findings without_nodes(const std::vector<FleetFinding>& reported) {
    return mapped(reported, &FleetFinding::finding);
}

std::string fleet_summary(const Comparison& comparison, const Findings& findings) {
    std::size_t nodes = 0;
    std::size_t differing = 0;
    for (const auto& group : comparison.groups) {
        nodes += group.nodes.size();
        differing += group.nodes.size() - group.alike.size();
    }
    const bool split = has_code(findings, Code::no_majority);
    return verdict_word(findings) + ": " + count_of(nodes, "node") + " in " +
           count_of(comparison.groups.size(), "group") + "; " +
           (split            ? "no majority"
            : differing == 0 ? "none differs"
                             : std::to_string(differing) + (differing == 1 ? " differs" : " differ")) +
           (comparison.lost.empty() ? "" : fmt::format("; {} more could not be read", comparison.lost.size()));
}

} // namespace

void json_members(auto& io, const ValueGroup& group) {
    io("value", group.value);
    io("nodes", group.nodes);
}

void json_members(auto& io, const Difference& difference) {
    io("aspect", std::string{words_for(difference.aspect).key});
    io("devices", difference.devices);
    io.nullable("usual", difference.usual.value_or(""));
    io("found", difference.value_groups);
}

void json_members(auto& io, const Group& group) {
    io("hardware", group.hardware);
    io.nullable("machine", group.machine);
    io("nodes", group.nodes);
    io("alike", group.alike);
    io("differences", group.differences);
}

Findings comparison_findings(const Comparison& comparison) {
    return without_nodes(findings_of(comparison));
}

Findings tell_of_lost_nodes(const std::vector<LostNode>& lost) {
    return without_nodes(findings_of(lost));
}

std::string comparison_text(const Comparison& comparison) {
    std::string text = summary_line(fleet_summary(comparison, comparison_findings(comparison)));
    for (const auto& group : comparison.groups) {
        text += "\n" +
                coloured(Colour::bold, count_of(group.nodes.size(), "node") + " with " + printable(group.hardware)) +
                (group.machine.empty() ? "" : " (" + printable(group.machine) + ")") + "\n";
        if (group.nodes.size() > 1 && !group.alike.empty())
            text += "alike: " + printable(fold_names(group.alike)) + "\n";
        text += format_findings(without_nodes(findings_of(group)));
    }
    return comparison.lost.empty() ? text : text + "\n" + format_findings(tell_of_lost_nodes(comparison.lost));
}

std::string comparison_json(const Comparison& comparison) {
    const auto reported = findings_of(comparison);
    const Findings findings = without_nodes(reported);
    Json list = findings_json(findings);
    for (std::size_t f = 0; f < reported.size(); f++)
        list[f]["nodes"] = reported[f].nodes;
    return format_json({{"version", document_version},
                        {"verdict", verdict_word(findings)},
                        {"summary", fleet_summary(comparison, findings)},
                        {"groups", json_of(comparison.groups)},
                        {"findings", std::move(list)}});
}

} // namespace rdmaname
