#include "engine/list_devices.h"

#include "store/fields.h"
#include "system/device_queries.h"
#include "system/machine.h"
#include "system/sysfs.h"

namespace rdmaname {

namespace {

// Both directions, for the pipe from the child that asks the firmware.
void transfer(auto& io, Details& details) {
    const auto each = [&](auto& list, auto visit) {
        std::size_t count = list.size();
        io(count);
        list.resize(count);
        std::ranges::for_each(list, visit);
    };
    io(details.firmware);
    each(details.ports, [&](Port& port) {
        io(port.number, port.link, port.state, port.netdev, port.under_netvsc, port.raw);
        each(port.pkeys, [&](PartitionKey& key) { io(key.value); });
    });
}

std::string format_details(Details details) {
    FieldWriter out;
    transfer(out, details);
    return out.finish() + "\n";
}

Details parse_details(std::string_view line) {
    FieldReader in{line};
    in.line();
    Details details;
    transfer(in, details);
    return details;
}

} // namespace

Listing list_port_links(const Paths& paths, const PlanContext& context) {
    const Host& host = context.host;
    Listing listing{host_name(), host.machine, {}, host.idle};
    listing.machine.dmi.merge(read_dmi(paths, {azure_dmi_field}));
    for (std::size_t d = 0; d < context.devices().size(); d++) {
        const DeviceState& tracked = context.devices()[d];
        const Rule* rule = context.plan.matches[d];
        listing.devices.push_back({tracked.device,
                                   {read_port_links(paths, tracked.device)},
                                   context.plan.rule_of(d),
                                   rule && rule->fabric,
                                   tracked.first_name});
        listing.devices.back().has_interface_here =
            host.outside_host_namespace && has_interface_here(paths, tracked.device);
        if (const GpuLine* line = context.plan.gpu_line(rule))
            listing.devices.back().recorded_gpu = line->recorded_gpu(tracked.device);
    }
    // A container that was given none of the fabric's devices is meant to use those that it has.
    listing.has_fabric_line = host.confined ? std::ranges::any_of(listing.devices, &ListedDevice::on_fabric_line)
                                            : std::ranges::any_of(context.rules->lines, [&](const Rule& rule) {
                                                  return rule.fabric && !context.plan.is_inert(rule, host.machine);
                                              });
    for (const auto& line : context.plan.gpu_lines)
        append(listing.gpu_counts, line.rule->gpu_counts);
    for (const auto& device : host.withheld)
        listing.withheld.push_back({.device = device, .first_name = device.name});
    for (const auto& tracked : context.plan.state.unlisted)
        if (tracked.device.presence == Presence::lent)
            listing.lent.push_back(
                {.device = tracked.device, .rule = tracked.assignment ? tracked.assignment->rule : ""});
    listing.missing = context.plan.awaited.absent;
    listing.topology = host.topology;
    listing.confined = host.confined;
    return listing;
}

void add_details(const Paths& paths, Listing& listing, Keys keys, const std::set<std::string>* names) {
    std::vector<ListedDevice*> devices;
    for (auto& listed : listing.devices)
        if (!names || names->contains(listed.device.name))
            devices.push_back(&listed);
    DeviceQueries queries{devices.size(),
                          [&](std::size_t d) { return format_details(read_details(paths, devices[d]->device, keys)); }};
    const auto& answers = queries.wait();
    for (std::size_t d = 0; d < devices.size(); d++) {
        if (const auto& answer = answers.at(d))
            devices[d]->details = parse_details(*answer);
        else
            devices[d]->details.hung = true;
    }
}

} // namespace rdmaname
