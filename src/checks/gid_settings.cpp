// A GID's slot moves as addresses come and go.

#include "checks/checks.h"
#include "checks/remedies.h"
#include "checks/roles.h"
#include "model/text.h"

namespace rdmaname {

namespace {

// The first RoCE port for jobs that has nothing there.
std::string port_without(const Facts& facts, unsigned slot) {
    for (const auto& adapter : facts.adapters)
        for (const auto& port : adapter.ports)
            if (port.link == Link::ethernet && port.active() && port.gids && is_for_jobs(facts, adapter, port) &&
                std::none_of(port.gids->begin(), port.gids->end(), [&](const Gid& gid) { return gid.index == slot; }))
                return adapter.label() + " port " + std::to_string(port.number);
    return {};
}

} // namespace

Remarks check_gid_settings(const Facts& facts) {
    Remarks remarks;
    for (const auto& setting : facts.settings) {
        const auto slot =
            setting.variable.ends_with("_GID_INDEX") ? parse_number<unsigned>(setting.value) : std::nullopt;
        if (const std::string port = slot ? port_without(facts, *slot) : ""; !port.empty())
            remarks.push_back(
                {.code = "stale-setting",
                 .saw = origin_of(setting) + " is " + setting.value + ", and that GID slot of " + port + " is empty",
                 .why = "Connections fail as they are set up. Without the setting, the library picks a GID itself.",
                 .fix = change_setting(setting, std::nullopt)});
    }
    return remarks;
}

} // namespace rdmaname
