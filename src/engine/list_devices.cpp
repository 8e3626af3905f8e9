#include "engine/list_devices.h"

#include "store/fields.h"
#include "system/device_queries.h"
#include "system/machine.h"
#include "system/sysfs.h"
#include "verdict/missing.h"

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

// As the GPUs count now, which is how jobs know them.
std::vector<unsigned> gpus_of(const Slot* slot, const PlanContext& context) {
    const auto& present = context.host.topology.gpus;
    std::vector<unsigned> numbers;
    for (const unsigned gpu : slot ? slot->gpus : std::vector<unsigned>{})
        if (const auto found = std::ranges::find(present, context.plan.gpus[gpu].pci, &PciEndpoint::pci);
            found != present.end())
            numbers.push_back(static_cast<unsigned>(found - present.begin()));
    return numbers;
}

ListedDevice listed_device(std::size_t d, const PlanContext& context) {
    const Plan& plan = context.plan;
    const DeviceState& tracked = plan.state.devices[d];
    ListedDevice listed{
        tracked.device, {}, tracked.origin(), tracked.rule() && tracked.rule()->fabric, tracked.first_name};
    listed.waived = plan.state.waiver_of(tracked.device) != nullptr;
    const auto parent = tracked.device.card.parent();
    if (plan.gpu_line(tracked.rule()))
        listed.gpus_of_slot = gpus_of(plan.slot_of(d), context);
    else if (const auto slot = std::ranges::find(plan.slots, parent, &Slot::place);
             parent && slot != plan.slots.end() && plan.gpu_line(slot->rule))
        listed.gpus_of_slot = gpus_of(&*slot, context);
    return listed;
}

} // namespace

Listing listing_of(const PlanContext& context) {
    const Host& host = context.host;
    const Plan& plan = context.plan;
    Listing listing{"", host.machine, {}, host.idle};
    for (std::size_t d = 0; d < plan.state.devices.size(); d++)
        if (const Device& device = plan.state.devices[d].device; device.listed() || device.presence == Presence::lent)
            (device.listed() ? listing.devices : listing.lent).push_back(listed_device(d, context));
    for (const auto& device : host.withheld)
        listing.withheld.push_back({.device = device, .first_name = device.name});
    for (const auto& reservation : plan.state.reservations) {
        const Rule* rule = context.rules->at(reservation.entry.assignment.rule);
        ListedDevice& absent =
            listing.absent.emplace_back(ListedDevice{reservation.device(), {}, "", rule && rule->fabric});
        if (plan.gpu_line(rule))
            absent.gpus_of_slot.emplace();
    }
    // A container that was given none of the fabric's devices is meant to use those that it has.
    listing.has_fabric_line = host.confined ? std::ranges::any_of(listing.devices, &ListedDevice::on_fabric_line)
                                            : std::ranges::any_of(context.rules->lines, [&](const Rule& rule) {
                                                  return rule.fabric && !plan.is_inert(rule, host.machine);
                                              });
    for (const auto& line : plan.gpu_lines)
        append(listing.gpu_counts, line.rule->gpu_counts);
    listing.missing = missing_devices(plan);
    listing.has_waiver = !plan.state.waivers.empty();
    listing.topology = host.topology;
    listing.confined = host.confined;
    return listing;
}

Listing list_port_links(const Paths& paths, const PlanContext& context) {
    Listing listing = listing_of(context);
    listing.host_name = host_name();
    listing.machine.dmi.merge(read_dmi(paths, {azure_dmi_field}));
    for (auto& listed : listing.devices) {
        listed.details.ports = read_port_links(paths, listed.device);
        listed.has_interface_here = context.host.outside_host_namespace && has_interface_here(paths, listed.device);
    }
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
