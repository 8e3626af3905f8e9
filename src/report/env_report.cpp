#include "report/env_report.h"

#include "model/text.h"
#include "store/json.h"

namespace rdmaname {

std::string environment_json(const Environment& environment, const Selection& selection) {
    Json assignments = Json::object();
    for (const auto& [name, value] : environment.variables)
        assignments[name] = value;
    return format_json({{"version", document_version},
                        {"ports", selection.ports()},
                        {"variables", assignments},
                        {"warnings", environment.warnings}});
}

std::string device_names_text(const Selection& selection, const GpuMap& map) {
    if (map.devices.empty())
        return selection.chosen.empty() ? "" : join(selection.devices(), ",") + "\n";
    Json by_number = Json::object();
    for (std::size_t gpu = 0; gpu < map.devices.size(); gpu++)
        by_number[std::to_string(gpu)] = join(selection.narrowed_to(map.devices[gpu].second).devices(), ",");
    return by_number.dump() + "\n";
}

} // namespace rdmaname
