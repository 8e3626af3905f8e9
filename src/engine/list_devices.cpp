#include "engine/list_devices.h"

#include "store/fields.h"
#include "system/device_queries.h"
#include "system/machine.h"
#include "system/sysfs.h"

namespace rdmaname {

namespace {

std::string format_details(const Details& details) {
    FieldWriter out;
    out(details.firmware, details.numa_node, details.ports.size());
    for (const auto& port : details.ports) {
        out(port.number, port.link, port.state, port.netdev, port.under_netvsc, port.raw, port.pkeys.size());
        for (const auto& key : port.pkeys)
            out(key.value);
    }
    return out.finish() + "\n";
}

Details parse_details(std::string_view line) {
    FieldReader in{line};
    in.line();
    Details details;
    std::size_t count = 0;
    in(details.firmware, details.numa_node, count);
    details.ports.resize(count);
    for (auto& port : details.ports) {
        in(port.number, port.link, port.state, port.netdev, port.under_netvsc, port.raw, count);
        port.pkeys.resize(count);
        for (auto& key : port.pkeys)
            in(key.value);
    }
    return details;
}

} // namespace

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
    for (const auto& tracked : context.plan.state.unlisted)
        if (tracked.device.presence == Presence::lent)
            listing.lent.push_back(
                {.device = tracked.device, .rule = tracked.assignment ? tracked.assignment->rule : ""});
    listing.outside_host_namespace = context.host.outside_host_namespace;
    return listing;
}

void add_details(const Paths& paths, Listing& listing, Keys keys) {
    auto& devices = listing.devices;
    DeviceQueries queries{devices.size(),
                          [&](std::size_t d) { return format_details(read_details(paths, devices[d].device, keys)); }};
    const auto& answers = queries.wait();
    for (std::size_t d = 0; d < devices.size(); d++) {
        if (const auto& answer = answers.at(d))
            devices[d].details = parse_details(*answer);
        else
            devices[d].details.hung = true;
    }
}

Listing list_devices(const Paths& paths, const PlanContext& context, Keys keys) {
    Listing listing = list_port_links(paths, context);
    add_details(paths, listing, keys);
    return listing;
}

} // namespace rdmaname
