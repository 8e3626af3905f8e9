#include "report/plan_report.h"

#include "model/text.h"
#include "report/terminal.h"

namespace rdmaname {
namespace {

using Stage = PlanReport::Stage;

std::size_t count_devices(const PlanReport& report, auto test) {
    return static_cast<std::size_t>(std::ranges::count_if(report.devices, test));
}

bool is_renamed(const PlannedDevice& planned) {
    return planned.target != planned.device.name;
}

bool differs_at_next_boot(const PlannedDevice& planned) {
    return planned.next_boot && planned.next_boot != planned.assigned;
}

std::string what_comes_later(const PlanReport& report) {
    const std::size_t losing = count_devices(report, &PlannedDevice::loses_rule);
    const std::size_t differing = count_devices(report, differs_at_next_boot);
    std::string text;
    if (losing > 0)
        text +=
            report.stage == Stage::done
                ? " The next boot takes the name from " + count_of(losing, "device") + " with no rule."
                : " The boot after an apply would take the name from " + count_of(losing, "device") + " with no rule.";
    if (differing > 0)
        text += " A boot without apply would differ for " + count_of(differing, "device") + "; see NEXT_BOOT.";
    return text;
}

std::string plan_summary(const PlanReport& report) {
    const std::size_t changed = count_devices(report, is_renamed);
    if (report.stage == Stage::refused)
        return "Nothing was changed.";
    if (count(report.findings, Severity::error) > 0)
        return "'rdmaname apply' would refuse, and change nothing.";
    const std::string later = what_comes_later(report);
    if (changed > 0)
        return count_of(changed, "device") + (report.stage == Stage::done ? " renamed." : " would be renamed.") + later;
    if (report.stage == Stage::done)
        return "The rules are in force; no name had to change." + later;
    return later.empty() ? "No name would change." : "No device would be renamed now." + later;
}

std::string why_this_name(const Slot& slot) {
    if (slot.device.sub_device)
        return "it is a sub-device, and those are never renamed";
    if (!slot.assignment)
        return slot.rule ? "it cannot have the name of that rule; see the findings"
                         : "no rule matches, so it is not touched";
    const Assignment& assignment = *slot.assignment;
    if (assignment.keeps())
        return "'keep' leaves it the name it has";
    if (!assignment.number)
        return assignment.name + " follows from the rule alone";
    return fmt::format("{} is number {} of {}; the numbers go in PCI order, and then stay with each adapter",
                       assignment.name, *assignment.number, assignment.pattern);
}

std::string why_not_this_rule(const Rule& rule, const Device& device, const Plan& plan, const Host& host) {
    if (!rule.fits(device.card, host.machine))
        return rule.id.str() + " " + rule.explain_mismatch(device.card, host.machine);
    const GpuRule* gpu_rule = plan.gpu_rule(&rule);
    if (!gpu_rule || !contains(gpu_rule->candidates, device.card.pci))
        return rule.id.str() + " fits, and waits for the {gpu} rule before it";
    const GpuPairing& pairing = gpu_rule->pairing;
    if (!pairing.is_paired())
        return rule.id.str() + " has {gpu}, and " + pairing.why_not();
    if (gpu_rule->doubts_all_numbers() || contains(plan.state.slots, device.card.pci, &Slot::newcomer))
        return rule.id.str() +
               " has {gpu}, and while a GPU or its adapter is absent nothing tells whether this one is left over";
    if (const GpuGroup* group = pairing.group_of(device.card.pci.value());
        group && contains(group->spares, device.card.pci))
        return rule.id.str() + " has {gpu}, and the GPUs of " + group->place + " have adapters at lower addresses";
    return rule.id.str() + " has {gpu}, and " +
           (pairing.seat_of(device.card.pci.value()) ? "the record has other adapters for its GPU"
                                                     : "no GPU is beside it");
}

std::string why_this_gpu(const GpuRule& gpu_rule, const Slot& slot, const Plan& plan, const Host& host) {
    if (slot.gpu_name.empty())
        return "its number is ambiguous; see the findings";
    const GpuSeat* seat = gpu_rule.pairing.seat_of(slot.card().pci.value());
    const std::string& name = slot.gpu_name;
    if (!seat || gpu_rule.name_of(seat->number) != name)
        return name + " is the name that this adapter has had, and that wins over the PCI tree";
    const GpuGroup& group = gpu_rule.pairing.groups[seat->group];
    return fmt::format("{} shares {} with GPU {} ({}){}",
                       host.topology.data_direct_of(slot.card().pci.value()) ? "its DMA function" : "it", group.place,
                       seat->number.gpu, plan.gpus[seat->number.gpu].pci.str(),
                       group.has_tie() ? "; address order broke the tie with the other adapters there"
                                       : ", with no tie to break");
}

} // namespace

PlanReport report_plan(const Plan& plan, const State& before, const Findings& findings, Stage stage) {
    PlanReport report{stage, {}, findings};
    const bool rules_broken = has_code(findings, Code::rules);
    for (const Slot* slot : plan.state.listed()) {
        const Device& device = slot->device;
        const Slot* old = before.find(device.index);
        report.devices.push_back({device,
                                  stage == Stage::refused || rules_broken ? device.name : plan.target_of(device),
                                  slot->origin(),
                                  {},
                                  slot->is_named_by_us() ? slot->assignment->name : "",
                                  old && old->is_named_by_us() && !slot->rule});
    }
    return report;
}

void explain_plan(PlanReport& report, const Plan& plan, const Rules& rules, const Host& host) {
    constexpr std::size_t most_explained = 100;
    auto planned = report.devices.begin();
    for (const Slot& slot : plan.state.slots) {
        if (!slot.device.listed())
            continue;
        auto& reasons = planned++->reasons;
        const Rule* match = slot.rule;
        // Every rule before the one that matches has failed.
        const std::size_t failed = slot.device.sub_device ? 0
                                   : match                ? static_cast<std::size_t>(match - rules.list.data())
                                                          : rules.list.size();
        for (std::size_t r = 0; r < std::min(failed, most_explained); r++)
            reasons.push_back(why_not_this_rule(rules.list[r], slot.device, plan, host));
        if (failed > most_explained)
            reasons.push_back("it also fails " + count_of(failed - most_explained, "further rule"));
        if (match)
            reasons.push_back(match->id.str() + " matches");
        const GpuRule* gpu_rule = plan.gpu_rule(match);
        reasons.push_back(gpu_rule ? why_this_gpu(*gpu_rule, slot, plan, host) : why_this_name(slot));
    }
}

std::string plan_text(const PlanReport& report) {
    std::string text;
    std::vector<std::vector<std::string>> rows{{"NAME", "TARGET", "NEXT_BOOT", "PCI", "BOARD_ID", "RULE"}};
    for (const auto& [device, target, rule, reasons, assigned, loses_rule, next_boot] : report.devices) {
        rows.push_back({device.name, target, next_boot.value_or(""), device.card.pci ? device.card.pci->str() : "",
                        device.card.board_id, std::string{base_name(rule)}});
        if (!reasons.empty())
            text += coloured(Colour::bold, printable(device.name) + " (" + device.card.place() + ")") + "\n";
        for (const auto& reason : reasons)
            text += "  " + printable(reason) + (&reason == &reasons.back() ? "\n\n" : "\n");
    }
    if (std::ranges::none_of(report.devices, differs_at_next_boot))
        for (auto& row : rows)
            row.erase(row.begin() + 2);
    if (!report.devices.empty() && report.stage != Stage::refused)
        text += format_table(rows) + "\n";
    return text + format_findings(report.findings) + plan_summary(report) + "\n";
}

Json plan_json(const PlanReport& report) {
    Json devices = Json::array();
    for (const auto& [device, target, rule, reasons, assigned, loses_rule, next_boot] : report.devices) {
        Json json{{"name", device.name}, {"target", target}};
        if (next_boot)
            json["next_boot"] = text_or_null(*next_boot);
        json.update(json_of(device.card));
        json["rule"] = text_or_null(rule);
        if (!reasons.empty())
            json["reasons"] = reasons;
        devices.push_back(std::move(json));
    }
    return {{"version", document_version},
            {"changed", std::ranges::any_of(report.devices, is_renamed)},
            {"rules_changed", report.rules_changed},
            {"devices", devices},
            {"findings", findings_json(report.findings)}};
}

} // namespace rdmaname
