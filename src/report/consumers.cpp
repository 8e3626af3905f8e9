#include "report/consumers.h"

#include "model/text.h"
#include "report/document.h"

#include <array>

namespace rdmaname {

namespace {

// How a consumer compares the list with a device's name.
enum class Matching { exact, prefix, substring };

struct Variable {
    std::string_view consumer;
    std::string_view name;
    std::string_view lead = {};
    std::string_view separator = ",";
    bool with_ports = true;
    Matching matching = Matching::exact;
    std::size_t most_entries = SIZE_MAX;
    std::size_t longest_name = DeviceName::longest;
    std::string_view switch_on = {}; // a variable that must be 1 for it to count
};

constexpr std::array variables{
    Variable{.consumer = "ucx", .name = "UCX_NET_DEVICES", .most_entries = 64, .longest_name = 15},
    // Without "=", mlx5_ib1 would select mlx5_ib10 too.
    Variable{.consumer = "nccl", .name = "NCCL_IB_HCA", .lead = "=", .most_entries = 32},
    // Open MPI goes through UCX; up to 4.x it may use openib instead.
    Variable{.consumer = "openmpi", .name = "UCX_NET_DEVICES", .most_entries = 64, .longest_name = 15},
    Variable{.consumer = "openmpi", .name = "OMPI_MCA_btl_openib_if_include"},
    Variable{
        .consumer = "libfabric", .name = "FI_VERBS_DEVICE_NAME", .with_ports = false, .matching = Matching::prefix},
    Variable{.consumer = "mvapich2",
             .name = "MV2_IBA_HCA",
             .separator = ":",
             .with_ports = false,
             .matching = Matching::substring,
             .longest_name = 31},
    Variable{.consumer = "nvshmem",
             .name = "NVSHMEM_HCA_LIST",
             .most_entries = 48,
             .switch_on = "NVSHMEM_ENABLE_NIC_PE_MAPPING"},
};

std::vector<std::string> entries(const Selection& selection, bool with_ports) {
    std::vector<std::string> list;
    for (const auto& [name, ports] : selection.chosen)
        for (std::size_t i = 0; i < (with_ports ? ports.size() : 1); i++)
            list.push_back(with_ports ? name + ":" + std::to_string(ports[i]) : name);
    return list;
}

bool also_selects(Matching matching, const std::string& entry, const std::string& other) {
    if (matching == Matching::prefix)
        return lower(other).starts_with(lower(entry));
    return matching == Matching::substring && entry.find(other) != std::string::npos;
}

void add_variable(Environment& environment, const Variable& variable, const Selection& selection) {
    const std::string name{variable.name};
    const auto list = entries(selection, variable.with_ports);
    std::pair assignment{name, std::string{variable.lead} + join(list, variable.separator)};
    if (contains(environment.variables, assignment))
        return;
    environment.variables.push_back(std::move(assignment));
    if (!variable.switch_on.empty())
        environment.variables.emplace_back(variable.switch_on, "1");

    const auto warn = [&](const std::string& text) { environment.warnings.push_back(name + ": " + text); };
    if (list.size() > variable.most_entries)
        warn("only " + std::to_string(variable.most_entries) + " of these " + std::to_string(list.size()) +
             " entries are read");
    for (const auto& item : selection.chosen) {
        if (item.name.size() > variable.longest_name)
            warn(item.name + " is longer than " + std::to_string(variable.longest_name) +
                 " bytes and will not be found");
        for (const auto& other : selection.others)
            if (also_selects(variable.matching, item.name, other))
                warn(item.name + " also selects " + printable(other) + ", since " + std::string{variable.consumer} +
                     (variable.matching == Matching::prefix ? " matches by prefix" : " matches by substring") +
                     "; numbers of one width, as from {n:02}, avoid that");
    }
}

} // namespace

std::vector<std::string> consumer_names() {
    std::vector<std::string> names;
    for (const auto& variable : variables)
        if (!contains(names, variable.consumer))
            names.emplace_back(variable.consumer);
    return names;
}

Environment environment_for(const std::vector<std::string>& consumers, const Selection& selection) {
    Environment environment{{}, selection.warnings};
    for (const auto& variable : variables)
        if (!selection.chosen.empty() && contains(consumers, variable.consumer))
            add_variable(environment, variable, selection);
    return environment;
}

std::string export_lines(const Environment& environment) {
    std::string text;
    // The names are DeviceNames and need no quotes, but zsh expands a leading "=".
    for (const auto& [name, value] : environment.variables)
        text += "export " + name + "=" + (value.starts_with('=') ? "'" + value + "'" : value) + "\n";
    return text;
}

std::string assignment_lines(const Environment& environment) {
    std::string text;
    for (const auto& [name, value] : environment.variables)
        text += name + "=" + value + "\n";
    return text;
}

std::string environment_json(const Environment& environment, const Selection& selection) {
    Json assignments = Json::object();
    for (const auto& [name, value] : environment.variables)
        assignments[name] = value;
    return format_json({{"version", document_version},
                        {"ports", entries(selection, true)},
                        {"variables", assignments},
                        {"warnings", environment.warnings}});
}

} // namespace rdmaname
