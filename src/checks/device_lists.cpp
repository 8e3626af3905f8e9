#include "checks/device_lists.h"

#include "model/text.h"

namespace rdmaname {

std::optional<DeviceChoice> parse_choice(const Setting& setting) {
    const std::string& variable = setting.variable;
    std::string_view list = trim(setting.value);
    if (has_text(variable, "GID_INDEX") || variable == "NCCL_IB_DISABLE" || list.empty() || list == "all" ||
        list.find_first_of("[]*?{}") != std::string_view::npos)
        return std::nullopt;

    DeviceChoice choice;
    const auto take = [&](char sign) {
        const bool there = list.starts_with(sign);
        choice.lead += list.substr(0, there ? 1 : 0);
        list.remove_prefix(there ? 1 : 0);
        return there;
    };
    choice.excludes = take('^');
    choice.by_prefix = variable == "NCCL_IB_HCA" && !take('=');
    choice.takes_netdevs = variable == "UCX_NET_DEVICES";
    if (variable == "MV2_IBA_HCA") {
        choice.separator = ':';
        choice.takes_ports = false;
    }
    for (const auto item : split(list, choice.separator)) {
        // NCCL has further fields after the port.
        const auto fields = split(trim(item), ':');
        if (!fields.front().empty())
            choice.entries.push_back({std::string{trim(item)}, std::string{fields.front()},
                                      parse_number<unsigned>(fields.size() > 1 ? fields[1] : "")});
    }
    return choice;
}

bool selects(const DeviceChoice& choice, const DeviceChoice::Entry& entry, const Adapter& adapter) {
    return (choice.by_prefix ? adapter.name.starts_with(entry.name) : adapter.name == entry.name) &&
           (!entry.port || std::any_of(adapter.ports.begin(), adapter.ports.end(),
                                       [&](const Port& port) { return port.number == entry.port; }));
}

bool names_exactly(const Setting& setting, const std::string& name, unsigned port) {
    const auto choice = parse_choice(setting);
    return choice && !choice->excludes &&
           std::any_of(choice->entries.begin(), choice->entries.end(),
                       [&](const auto& entry) { return entry.name == name && entry.port.value_or(port) == port; });
}

} // namespace rdmaname
