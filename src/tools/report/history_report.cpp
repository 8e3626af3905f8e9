#include "report/history_report.h"

#include "model/text.h"
#include "report/terminal.h"
#include "store/json.h"

namespace rdmaname {
namespace {

std::string indented(const std::string& text) {
    std::string result;
    for (const auto line : split(text, '\n'))
        if (!line.empty())
            result += "  " + std::string{line} + "\n";
    return result;
}

std::string boot_heading(const Boot& boot) {
    const auto tenths = boot.settled_after.count() / 100;
    return fmt::format("{}  boot {}  {}, {}{}", printable(boot.time), printable(boot.boot_id()),
                       count_of(boot.seen.devices.size(), "device"),
                       boot.settled ? fmt::format("final after {}.{} s", tenths / 10, tenths % 10) : "names not final",
                       (boot.repairs > 0 ? ", " + count_of(boot.repairs, "repair") : ""));
}

// Empty if the device is as it was.
std::string describe_change(const KnownDevice& now, const KnownDevice* old) {
    if (!old || old->name != now.name)
        return old ? "was " + old->name : "new";
    return old->card.pci != now.card.pci ? "new address" : old->card.guid != now.card.guid ? "new GUID" : "";
}

std::string names_table(const Boot& boot, const Boot* before) {
    const Observation observation = Observation::of(boot.seen);
    const Baseline earlier{before ? before->seen.devices : std::vector<KnownDevice>{}};
    const Differences differences = compare(earlier, observation);

    std::vector<std::vector<std::string>> rows{{"NAME", "PCI", "GUID", "CHANGE"}};
    bool has_changed = !before;
    const auto add = [&](const KnownDevice& device, const std::string& what) {
        rows.push_back({device.name, device.card.pci ? device.card.pci->str() : "", device.card.guid.str(), what});
        has_changed = has_changed || !what.empty();
    };
    for (std::size_t d = 0; d < boot.seen.devices.size(); d++)
        add(boot.seen.devices[d], before ? describe_change(boot.seen.devices[d], differences.known[d]) : "");
    for (const KnownDevice* gone : differences.gone)
        add(*gone, "absent");
    return !has_changed ? "The same names on the same adapters.\n" : rows.size() > 1 ? format_table(rows) : "";
}

// "20 boots, 9 names, none changed"
std::string summary_of(const std::vector<Boot>& boots) {
    std::set<std::string> changed;
    std::size_t names = 0;
    std::size_t applies = 0;
    std::size_t errors = 0;
    std::size_t repairs = 0;
    for (const auto& boot : boots) {
        for (const auto& change : boot.changes)
            changed.insert(change.was);
        names = std::max(names, boot.seen.devices.size());
        applies += boot.renamed_by_apply ? 1U : 0U;
        errors += gravest(boot.findings) == Severity::error ? 1U : 0U;
        repairs += boot.repairs;
    }
    return count_of(boots.size(), "boot") + ", " + count_of(names, "name") + ", " +
           (changed.empty() ? "none" : std::to_string(changed.size())) + " changed" +
           (applies > 0 ? " without apply" : "") + (repairs > 0 ? ", " + count_of(repairs, "repair") : "") +
           (errors > 0 ? ", " + count_of(errors, "boot") + " with an error" : "");
}

} // namespace

std::string history_text(const std::vector<Boot>& boots, const Findings& findings) {
    std::string text;
    const Boot* before = nullptr;
    for (const auto& boot : boots) {
        std::string body = names_table(boot, before);
        for (const auto& event : boot.events)
            body += printable(event.time + "  " + to_string(event.code) + ": " + event.message) + "\n";
        for (const auto& finding : boot.findings)
            body +=
                printable(to_string(finding.severity) + " " + to_string(finding.code) + ": " + finding.message) + "\n";
        text += (before ? "\n" : "") + coloured(Colour::bold, boot_heading(boot)) + "\n" + indented(body);
        before = &boot;
    }
    return text + (before ? "\n" : "") + format_findings(findings) + summary_of(boots) + "\n";
}

std::string history_json(const std::vector<Boot>& boots, const Findings& findings) {

    return format_json({{"version", document_version},
                        {"summary", summary_of(boots)},
                        {"stable_boots", boots.empty() ? 0 : boots.back().stable_boots.value_or(0)},
                        {"boots", mapped(boots, boot_json)},
                        {"findings", findings_json(findings)}});
}

} // namespace rdmaname
