#include "doctor/report.h"

#include "model/ranges.h"
#include "model/text.h"
#include "report/document.h"
#include "report/listing.h"
#include "report/terminal.h"

namespace rdmaname {

namespace {

std::string summary_of(const Diagnosis& diagnosis) {
    const auto& adapters = diagnosis.adapters;
    const auto broken = std::count_if(adapters.begin(), adapters.end(),
                                      [](const Examined& e) { return e.status == Examined::Status::error; });
    std::vector<std::string> codes;
    for (const auto& remark : diagnosis.remarks)
        if (remark.is_fault() && !contains(codes, remark.code))
            codes.push_back(remark.code);
    const std::string found = !codes.empty()                  ? join(codes, ", ")
                              : diagnosis.word() == "unknown" ? "no fault found, but not all could be checked"
                                                              : "no fault found";
    return diagnosis.word() + ": " + count_of(adapters.size(), "adapter") +
           (broken > 0 ? ", " + std::to_string(broken) + " broken; " : "; ") + found;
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

std::string status_of(const Examined& examined) {
    std::string word{to_string(examined.status)};
    if (examined.status == Examined::Status::unused)
        return word + ": " + examined.why_unused;
    if (examined.faults.empty())
        return word;
    const Remark& last = examined.faults.back();
    return examined.status == Examined::Status::error ? "broken at the layer '" + std::string{to_string(last.layer)} +
                                                            "' (" + last.code + "); later ones not reached"
                                                      : word + " (" + examined.faults.front().code + ")";
}

// Adapters that are alike share a line.
std::string adapter_lines(const Diagnosis& diagnosis) {
    std::vector<std::pair<std::string, std::vector<std::string>>> groups;
    for (const auto& examined : diagnosis.adapters) {
        const std::string text = " (" + links_of(*examined.adapter) + "): " + status_of(examined);
        const bool foldable = examined.adapter->has_device();
        auto group =
            std::find_if(groups.begin(), groups.end(), [&](const auto& g) { return foldable && g.first == text; });
        if (group == groups.end())
            group = groups.insert(group, {text, {}});
        group->second.push_back(foldable ? examined.adapter->name : examined.adapter->function->address.str());
    }
    std::string lines;
    for (const auto& [text, names] : groups)
        lines += "  " + printable(fold_names(names) + text) + "\n";
    return lines;
}

std::string explanation(const std::vector<const Remark*>& alike) {
    const Remark& first = *alike.front();
    const bool error = first.level == Remark::Level::error;
    std::string text = "\n";
    std::vector<std::string> commands;
    for (const Remark* fault : alike) {
        text += coloured(error ? Colour::red : Colour::yellow, error ? "error" : "warning") + " " + first.code + ": " +
                printable(fault->saw) + "\n";
        for (const auto& command : fault->fix.commands)
            if (!contains(commands, command))
                commands.push_back(command);
    }
    text += "  Why it matters: " + first.why + "\n  Fix" +
            (!commands.empty() && first.fix.as_root ? ", as root: " : ": ") + printable(first.fix.advice) + "\n";
    for (const auto& command : commands)
        text += "      " + printable(command) + "\n";
    return text;
}

Json adapter_json(const Examined& examined) {
    const Adapter& adapter = *examined.adapter;
    Json ports = Json::array();
    for (const auto& port : adapter.ports)
        ports.push_back(port_json(port));
    const Remark* fault = examined.faults.empty() ? nullptr : &examined.faults.back();
    return {{"name", text_or_null(adapter.name)},
            {"pci", text_or_null(adapter.function ? adapter.function->address.str() : "")},
            {"pci_id", text_or_null(adapter.function ? adapter.function->id : "")},
            {"status", to_string(examined.status)},
            {"unused", text_or_null(examined.why_unused)},
            {"layer", text_or_null(fault ? std::string{to_string(fault->layer)} : "")},
            {"code", text_or_null(fault ? fault->code : "")},
            {"ports", ports}};
}

Json asides_json(const Remarks& remarks, Remark::Level level) {
    Json list = Json::array();
    for (const auto& remark : remarks)
        if (remark.level == level)
            list.push_back({{"layer", to_string(remark.layer)}, {"message", remark.saw}});
    return list;
}

} // namespace

std::string faults_text(const Remarks& remarks) {
    std::vector<std::vector<const Remark*>> groups;
    for (const auto& remark : remarks) {
        if (!remark.is_fault())
            continue;
        const auto gist = [](const Remark& r) { return std::tie(r.level, r.code, r.why, r.fix.advice, r.fix.as_root); };
        const auto group =
            std::find_if(groups.begin(), groups.end(), [&](const auto& g) { return gist(*g.front()) == gist(remark); });
        (group == groups.end() ? groups.emplace_back() : *group).push_back(&remark);
    }
    std::string text;
    for (const auto& group : groups)
        text += explanation(group);
    return text;
}

Json faults_json(const Remarks& remarks) {
    Json list = Json::array();
    for (const auto& remark : remarks) {
        if (!remark.is_fault())
            continue;
        Json& json = list.emplace_back(findings_json({as_finding(remark)}).front());
        json["layer"] = to_string(remark.layer);
        json["why"] = remark.why;
        json["fix"] = {
            {"advice", remark.fix.advice}, {"commands", remark.fix.commands}, {"as_root", remark.fix.as_root}};
    }
    return list;
}

std::string diagnosis_text(const Diagnosis& diagnosis) {
    std::string asides;
    for (const auto& remark : diagnosis.remarks)
        if (!remark.is_fault())
            asides += (remark.level == Remark::Level::note ? "note: " : "unknown: ") + printable(remark.saw) + "\n";
    const std::string faults = faults_text(diagnosis.remarks);
    return summary_line(summary_of(diagnosis)) + adapter_lines(diagnosis) + faults +
           (faults.empty() || asides.empty() ? "" : "\n") + asides;
}

std::string diagnosis_json(const Diagnosis& diagnosis) {
    Json adapters = Json::array();
    for (const auto& examined : diagnosis.adapters)
        adapters.push_back(adapter_json(examined));
    return format_json({{"version", document_version},
                        {"verdict", diagnosis.word()},
                        {"summary", summary_of(diagnosis)},
                        {"adapters", adapters},
                        {"findings", faults_json(diagnosis.remarks)},
                        {"unknown", asides_json(diagnosis.remarks, Remark::Level::unknown)},
                        {"notes", asides_json(diagnosis.remarks, Remark::Level::note)}});
}

} // namespace rdmaname
