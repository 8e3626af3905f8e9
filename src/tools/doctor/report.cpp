#include "doctor/report.h"

#include "report/listing_file.h"
#include "report/ranges.h"
#include "report/terminal.h"
#include "store/json.h"

namespace rdmaname {
namespace {

std::string summary_of(const Diagnosis& diagnosis) {
    const auto& adapters = diagnosis.adapters;
    const auto broken = std::ranges::count(adapters, AdapterDiagnosis::Status::error, &AdapterDiagnosis::status);
    std::vector<std::string> codes;
    for (const auto& finding : diagnosis.findings)
        if (finding.is_fault() && !contains(codes, to_string(finding.code)))
            codes.push_back(to_string(finding.code));
    const std::string found = !codes.empty() ? join(codes, ", ")
                              : verdict_word(diagnosis.findings) == "unknown"
                                  ? "no fault found, but not all could be checked"
                                  : "no fault found";
    return verdict_word(diagnosis.findings) + ": " +
           count_of(static_cast<std::size_t>(std::ranges::count(adapters, false, &AdapterDiagnosis::is_lag_member)),
                    "adapter") +
           (broken > 0 ? fmt::format(", {} broken; ", broken) : "; ") + found;
}

// "infiniband, partition key 0x800b"
std::string links_of(const Adapter& adapter) {
    std::vector<std::string> links;
    for (const auto& port : adapter.ports) {
        const auto key = port.active() ? telling_key(port.pkeys) : std::nullopt;
        if (auto link = std::string{to_string(port.link)} + (key ? ", partition key " + key->str() : "");
            !contains(links, link))
            links.push_back(std::move(link));
    }
    return adapter.has_device() ? join(links, "; ") : "no RDMA device";
}

std::string status_of(const AdapterDiagnosis& examined) {
    std::string word{to_string(examined.status)};
    if (examined.status == AdapterDiagnosis::Status::unused)
        return word + ": " + examined.why_unused;
    if (examined.faults.empty())
        return word;
    const Finding& last = examined.faults.back();
    return examined.status == AdapterDiagnosis::Status::error
               ? "broken at the layer '" + to_string(last.layer) + "' (" + to_string(last.code) +
                     "); later ones not reached"
               : word + " (" + to_string(examined.faults.front().code) + ")";
}

// Adapters that are alike share a line.
std::string adapter_lines(const Diagnosis& diagnosis) {
    std::vector<std::pair<std::string, std::vector<std::string>>> groups;
    for (const auto& examined : diagnosis.adapters) {
        const std::string text = " (" + links_of(*examined.adapter) + "): " + status_of(examined);
        const bool foldable = examined.adapter->has_device();
        auto group = std::ranges::find_if(
            groups, [&](const auto& g) { return (foldable || examined.is_lag_member) && g.first == text; });
        if (group == groups.end())
            group = groups.insert(group, {text, {}});
        group->second.push_back(foldable ? examined.adapter->name() : examined.adapter->function->pci.str());
    }
    std::string lines;
    for (const auto& [text, names] : groups)
        lines += "  " + printable(fold_names(names) + text) + "\n";
    return lines;
}

Json adapter_json(const AdapterDiagnosis& examined) {
    const Adapter& adapter = *examined.adapter;

    const Finding* fault = examined.faults.empty() ? nullptr : &examined.faults.back();
    return {{"name", text_or_null(adapter.name())},
            {"pci", text_or_null(adapter.pci() ? adapter.pci()->str() : "")},
            {"pci_id", text_or_null(adapter.pci_id())},
            {"status", to_string(examined.status)},
            {"unused", text_or_null(examined.why_unused)},
            {"layer", text_or_null(fault ? to_string(fault->layer) : "")},
            {"code", text_or_null(fault ? to_string(fault->code) : "")},
            {"ports", mapped(adapter.ports, port_json)}};
}

Json messages_json(const Findings& findings, Severity severity) {
    Json list = Json::array();
    for (const auto& finding : findings)
        if (finding.severity == severity)
            list.push_back({{"layer", to_string(finding.layer)}, {"message", finding.message}});
    return list;
}

} // namespace

std::string diagnosis_text(const Diagnosis& diagnosis) {
    std::string remarks;
    for (const auto& finding : diagnosis.findings)
        if (!finding.is_fault())
            remarks +=
                (finding.severity == Severity::note ? "note: " : "unknown: ") + printable(finding.message) + "\n";
    const std::string faults = format_findings(diagnosis.findings);
    return summary_line(summary_of(diagnosis)) + adapter_lines(diagnosis) + faults +
           (faults.empty() || remarks.empty() ? "" : "\n") + remarks;
}

std::string diagnosis_json(const Diagnosis& diagnosis) {

    return format_json({{"version", document_version},
                        {"verdict", verdict_word(diagnosis.findings)},
                        {"summary", summary_of(diagnosis)},
                        {"adapters", mapped(diagnosis.adapters, adapter_json)},
                        {"findings", findings_json(diagnosis.findings)},
                        {"unknown", messages_json(diagnosis.findings, Severity::unknown)},
                        {"notes", messages_json(diagnosis.findings, Severity::note)}});
}

} // namespace rdmaname
