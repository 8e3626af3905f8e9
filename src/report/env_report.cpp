#include "report/env_report.h"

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

} // namespace rdmaname
