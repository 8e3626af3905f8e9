#include "report/plan_report.h"

#include "model/text.h"
#include "report/terminal.h"
#include "store/json.h"
#include "system/files.h"

namespace rdmaname {

namespace {

using Stage = PlanReport::Stage;

std::size_t changes(const PlanReport& report) {
    return static_cast<std::size_t>(
        std::ranges::count_if(report.devices, [](const PlannedDevice& d) { return d.target != d.device.name; }));
}

std::string summary(const PlanReport& report) {
    const std::size_t changed = changes(report);
    if (report.stage == Stage::refused)
        return "Nothing was changed.";
    if (count(report.findings, Severity::error) > 0)
        return "'rdmaname apply' would refuse, and change nothing.";
    if (changed == 0)
        return report.stage == Stage::done ? "The rules are in force; no name had to change." : "No name would change.";
    return count_of(changed, "device") + (report.stage == Stage::done ? " renamed." : " would be renamed.");
}

std::string why_this_name(const DeviceState& tracked, const Rule* rule) {
    if (tracked.device.sub_device)
        return "it is a sub-device, and those are never renamed";
    if (!tracked.assignment)
        return rule ? "it cannot have the name of that line; see the findings"
                    : "no line matches, so it is not touched";
    const Assignment& assignment = *tracked.assignment;
    if (assignment.keeps())
        return "'keep' leaves it the name it has";
    if (!assignment.number)
        return assignment.name + " follows from the line alone";
    return assignment.name + " is number " + std::to_string(*assignment.number) + " of the count " +
           assignment.pattern + ", which goes in PCI order and then stays with each card";
}

} // namespace

PlanReport report_plan(const Plan& plan, const Findings& blocking_findings, Stage stage) {
    PlanReport report{stage, {}, blocking_findings};
    const bool rules_broken = has_code(blocking_findings, Code::rules);
    for (std::size_t d = 0; d < plan.state.devices.size(); d++) {
        const Device& device = plan.state.devices[d].device;
        report.devices.push_back(
            {device, stage == Stage::refused || rules_broken ? device.name : plan.target_of(d), plan.rule_of(d), {}});
    }
    for (Finding finding : rules_broken ? Findings{} : plan.awaited.missing) {
        finding.severity = Severity::warning;
        report.findings.push_back(finding);
    }
    return report;
}

void explain_plan(PlanReport& report, const Plan& plan, const Rules& rules, const Dmi& dmi) {
    constexpr std::size_t most_explained = 100;
    for (std::size_t d = 0; d < report.devices.size(); d++) {
        const DeviceState& tracked = plan.state.devices[d];
        const Card& card = tracked.device.card;
        auto& reasons = report.devices[d].reasons;
        const Rule* match = plan.matches[d];
        // Every line before the one that matches has failed.
        const std::size_t failed = tracked.device.sub_device ? 0
                                   : match                   ? static_cast<std::size_t>(match - rules.lines.data())
                                                             : rules.lines.size();
        for (std::size_t line = 0; line < std::min(failed, most_explained); line++) {
            const Condition* condition = rules.lines[line].mismatch(card, dmi);
            const std::string fact = condition->fact(card, dmi);
            reasons.push_back(rules.lines[line].origin + " needs " + condition->str() + ", and it has " +
                              (fact.empty() ? "none" : quote(fact)));
        }
        if (failed > most_explained)
            reasons.push_back("it also fails " + count_of(failed - most_explained, "further line"));
        if (match)
            reasons.push_back(match->origin + " matches");
        reasons.push_back(why_this_name(tracked, plan.matches[d]));
    }
}

std::string plan_text(const PlanReport& report) {
    std::string text;
    std::vector<std::vector<std::string>> rows{{"NAME", "TARGET", "PCI", "BOARD_ID", "RULE"}};
    for (const auto& [device, target, rule, reasons] : report.devices) {
        rows.push_back({device.name, target, device.card.pci ? device.card.pci->str() : "", device.card.board_id,
                        std::string{base_name(rule)}});
        if (!reasons.empty())
            text += coloured(Colour::bold, printable(device.name) + " (" + device.card.place() + ")") + "\n";
        for (const auto& reason : reasons)
            text += "  " + printable(reason) + (&reason == &reasons.back() ? "\n\n" : "\n");
    }
    if (!report.devices.empty() && report.stage != Stage::refused)
        text += format_table(rows) + "\n";
    return text + format_findings(report.findings) + summary(report) + "\n";
}

std::string plan_json(const PlanReport& report) {
    Json devices = Json::array();
    for (const auto& [device, target, rule, reasons] : report.devices) {
        Json json{{"name", device.name}, {"target", target}};
        add_card(json, device.card);
        json["rule"] = text_or_null(rule);
        if (!reasons.empty())
            json["reasons"] = reasons;
        devices.push_back(std::move(json));
    }
    return format_json({{"version", document_version},
                        {"changed", changes(report) > 0},
                        {"devices", devices},
                        {"findings", findings_json(report.findings)}});
}

} // namespace rdmaname
