// A GID's slot moves as addresses come and go.

#include "doctor/checks/checks.h"
#include "doctor/checks/device_lists.h"
#include "doctor/checks/remedies.h"
#include "doctor/checks/roles.h"

#include <fmt/format.h>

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

std::optional<Finding> check_slot(const Setting& setting, unsigned slot, const Adapter& adapter,
                                  const PortFacts& port) {
    const std::string start = fmt::format("{} is {}, and that GID slot of {} port {}", origin_of(setting),
                                          setting.value, adapter.label(), port.number);
    const auto& gids = port.gids.value();
    const auto gid = std::ranges::find(gids, slot, &Gid::index);
    const Gid* routable = port.routable_gid();
    const bool only_ipv6 = routable && std::ranges::none_of(gids, &Gid::is_ipv4);
    const Fix fix = change_setting(setting, only_ipv6 ? std::optional{std::to_string(routable->index)} : std::nullopt);
    const std::string without_it =
        only_ipv6 ? " Without the setting, NCCL would look for an IPv4 address, and the port has none."
                  : " Without the setting, the library picks a GID itself.";
    if (gid == gids.end())
        return Finding{.code = Code::stale_setting,
                       .message = start + " is empty",
                       .fix = fix,
                       .why = "Connections fail as they are set up." + without_it};
    if (gid->routable() || !routable)
        return std::nullopt;
    return Finding{.code = Code::stale_setting,
                   .severity = Severity::warning,
                   .message = fmt::format("{}{}; the routable GID is in slot {}", start,
                                          gid->roce_v2 ? " is link-local" : " is RoCE v1", routable->index),
                   .fix = fix,
                   .why = "It reaches one segment at most." + without_it};
}

// The gravest, among the RoCE ports that the library would use.
std::optional<Finding> check_setting(const Facts& facts, const Setting& setting, unsigned slot) {
    std::optional<Finding> gravest;
    for (const auto& adapter : facts.adapters)
        for (const auto& port : adapter.ports) {
            if (port.link != Link::ethernet || !port.active() || !port.gids || !is_for_jobs(facts, adapter, port) ||
                is_left_out(facts, setting, adapter))
                continue;
            if (auto finding = check_slot(setting, slot, adapter, port);
                finding && (!gravest || finding->severity > gravest->severity))
                gravest = std::move(finding);
        }
    return gravest;
}

} // namespace

Findings check_gid_settings(const Facts& facts) {
    Findings findings;
    for (const auto& setting : facts.settings)
        if (const auto slot = setting.gid_slot())
            if (auto finding = check_setting(facts, setting, *slot))
                findings.push_back(std::move(*finding));
    return findings;
}

} // namespace rdmaname
