#include "report/history_report.h"

#include "model/text.h"
#include "report/terminal.h"
#include "store/json.h"

#include <set>

namespace rdmaname {

namespace {

std::string indented(const std::string& text) {
    std::string result;
    for (const auto line : split(text, '\n'))
        if (!line.empty())
            result += "  " + std::string{line} + "\n";
    return result;
}

std::string heading(const Boot& boot) {
    const auto tenths = boot.settled_after.count() / 100;
    return fmt::format("{}  boot {}  {}, settled after {}.{} s{}", printable(boot.time),
                       printable(boot.id.substr(0, boot.id.find('+'))), count_of(boot.devices.size(), "device"),
                       tenths / 10, tenths % 10, (boot.repairs > 0 ? ", " + count_of(boot.repairs, "repair") : ""));
}

std::string change(const Boot::Name& now, const Boot& before) {
    const auto find = [&](auto like) { return std::ranges::find_if(before.devices, like); };
    const auto namesake = find([&](const Boot::Name& old) { return old.name == now.name; });
    if (namesake != before.devices.end() && namesake->pci == now.pci)
        return namesake->guid == now.guid ? "" : "new GUID";
    if (namesake != before.devices.end() && now.guid.known() && namesake->guid == now.guid)
        return "new address";
    const auto in_its_place = find([&](const Boot::Name& old) { return now.pci && old.pci == now.pci; });
    return in_its_place != before.devices.end() ? "was " + in_its_place->name : "new";
}

std::string names(const Boot& boot, const Boot* before) {
    if (before && before->devices == boot.devices)
        return "The same names on the same cards.\n";
    std::vector<std::vector<std::string>> rows{{"NAME", "PCI", "GUID", "CHANGE"}};
    for (const auto& device : boot.devices)
        rows.push_back({device.name, device.pci ? device.pci->str() : "", device.guid.str(),
                        before ? change(device, *before) : ""});
    for (const auto& old : before ? before->devices : std::vector<Boot::Name>{})
        if (std::ranges::none_of(boot.devices, [&](const Boot::Name& now) {
                return now.name == old.name || (old.pci && now.pci == old.pci);
            }))
            rows.push_back({old.name, old.pci ? old.pci->str() : "", old.guid.str(), "absent"});
    return rows.size() > 1 ? format_table(rows) : "";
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
        names = std::max(names, boot.devices.size());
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
        std::string body = names(boot, before);
        for (const auto& event : boot.events)
            body += printable(event.time + "  " + to_string(event.code) + ": " + event.message) + "\n";
        for (const auto& finding : boot.findings)
            body +=
                printable(to_string(finding.severity) + " " + to_string(finding.code) + ": " + finding.message) + "\n";
        text += (before ? "\n" : "") + coloured(Colour::bold, heading(boot)) + "\n" + indented(body);
        before = &boot;
    }
    return text + (before ? "\n" : "") + format_findings(findings) + summary_of(boots) + "\n";
}

std::string history_json(const std::vector<Boot>& boots, const Findings& findings) {
    Json list = Json::array();
    for (const auto& boot : boots)
        list.push_back(boot_json(boot));
    return format_json({{"version", document_version},
                        {"summary", summary_of(boots)},
                        {"stable_boots", boots.empty() ? 0 : boots.back().stable_boots.value_or(0)},
                        {"boots", list},
                        {"findings", findings_json(findings)}});
}

} // namespace rdmaname
