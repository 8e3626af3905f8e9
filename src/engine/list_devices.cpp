#include "engine/list_devices.h"

#include "system/machine.h"
#include "system/sysfs.h"

namespace rdmaname {

Listing list_port_links(const Paths& paths, const PlanContext& context) {
    Listing listing{host_name(), context.host.dmi, {}, context.host.idle};
    listing.dmi.merge(read_dmi(paths, {azure_dmi_field}));
    listing.has_fabric_line = std::ranges::any_of(
        context.rules->lines, [&](const Rule& rule) { return rule.fabric && !rule.inert(context.host.dmi); });
    for (std::size_t d = 0; d < context.devices().size(); d++) {
        const DeviceState& tracked = context.devices()[d];
        const Rule* rule = context.plan.matches[d];
        listing.devices.push_back({tracked.device,
                                   {read_port_links(paths, tracked.device)},
                                   context.plan.rule_of(d),
                                   rule && rule->fabric,
                                   tracked.first_name});
    }
    return listing;
}

Listing list_devices(const Paths& paths, const PlanContext& context) {
    Listing listing = list_port_links(paths, context);
    for (auto& listed : listing.devices)
        listed.details = read_details(paths, listed.device);
    return listing;
}

} // namespace rdmaname
