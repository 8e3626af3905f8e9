// A GID's slot moves as addresses come and go.

#include "doctor/checks/checks.h"
#include "doctor/checks/device_lists.h"
#include "doctor/checks/remedies.h"
#include "doctor/checks/roles.h"
#include "model/text.h"

namespace rdmaname {

namespace {

// By the last list of devices that the same library has.
bool is_left_out(const Facts& facts, const Setting& index, const Adapter& adapter) {
    const auto variable = find_variable(index.variable, &DeviceVariable::gid_index)->name;
    const auto list = std::find_if(facts.settings.rbegin(), facts.settings.rend(),
                                   [&](const Setting& s) { return s.variable == variable; });
    const auto choice = list == facts.settings.rend() ? std::nullopt : parse_choice(*list);
    return choice && choice->excludes == std::ranges::any_of(choice->entries, [&](const auto& entry) {
                         return selects(*choice, entry, adapter);
                     });
}

// The first RoCE port that the library would use and that has nothing there.
std::string port_without(const Facts& facts, const Setting& index, unsigned slot) {
    for (const auto& adapter : facts.adapters)
        for (const auto& port : adapter.ports)
            if (port.link == Link::ethernet && port.active() && port.gids && is_for_jobs(facts, adapter, port) &&
                !is_left_out(facts, index, adapter) &&
                std::none_of(port.gids->begin(), port.gids->end(), [&](const Gid& gid) { return gid.index == slot; }))
                return adapter.label() + " port " + std::to_string(port.number);
    return {};
}

} // namespace

Findings check_gid_settings(const Facts& facts) {
    Findings findings;
    for (const auto& setting : facts.settings) {
        const auto slot = setting.gid_slot();
        if (const std::string port = slot ? port_without(facts, setting, *slot) : ""; !port.empty())
            findings.push_back(
                {.code = Code::stale_setting,
                 .message =
                     origin_of(setting) + " is " + setting.value + ", and that GID slot of " + port + " is empty",
                 .fix = change_setting(setting, std::nullopt),
                 .why = "Connections fail as they are set up. Without the setting, the library picks a GID itself."});
    }
    return findings;
}

} // namespace rdmaname
