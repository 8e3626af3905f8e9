#include "doctor/checks/device_lists.h"

namespace rdmaname {
namespace {

std::string_view without_gpu(const DeviceVariable& variable, std::string_view name) {
    const auto dash = name.find('-');
    const bool has_gpu = !variable.gpu_prefix.empty() && dash != std::string_view::npos &&
                         name.starts_with(variable.gpu_prefix) &&
                         parse_number<unsigned>(name.substr(0, dash).substr(variable.gpu_prefix.size()));
    return has_gpu ? name.substr(dash + 1) : name;
}

} // namespace

std::optional<DeviceChoice> parse_choice(const Setting& setting) {
    const DeviceVariable* variable = find_variable(setting.variable);
    std::string_view list = setting.value;
    if (!variable || list.empty() || list == "all" || list.find_first_of("[]*?{}") != std::string_view::npos)
        return std::nullopt;

    DeviceChoice choice;
    choice.variable = variable;
    const auto take = [&](char sign) {
        const bool there = list.starts_with(sign);
        choice.lead += list.substr(0, there ? 1 : 0);
        list.remove_prefix(there ? 1 : 0);
        return there;
    };
    choice.excludes = take('^');
    choice.by_prefix = !variable->exact_mark.empty() && !take(variable->exact_mark.front());

    // No library trims an entry, so a blank or a CR is part of a name.
    for (const auto item : split(list, variable->separator)) {
        const auto fields = split(item, ':');
        auto digits = fields.size() > 1 ? fields[1] : "";
        if (variable->lenient_ports)
            digits = digits.substr(0, digits.find_first_not_of("0123456789"));
        const bool has_ports = choice.picks_devices();
        const auto port = has_ports ? parse_number<unsigned>(digits) : std::nullopt;
        if (!fields.front().empty())
            choice.entries.push_back(
                {std::string{item},
                 std::string{
                     without_gpu(*variable, port || variable->lenient_ports || !has_ports ? fields.front() : item)},
                 port});
    }
    return choice;
}

bool DeviceChoice::selects(const Entry& entry, const Adapter& adapter) const {
    return fits(entry, adapter.name()) &&
           (!entry.port || adapter.ports.empty() || contains(adapter.ports, *entry.port, &Port::number));
}

const DeviceChoice::Entry* DeviceChoice::entry_for(const Adapter& adapter) const {
    return find_or_null(entries, [&](const Entry& entry) { return selects(entry, adapter); });
}

} // namespace rdmaname
