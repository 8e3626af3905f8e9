#include "ports/list_devices.h"

#include "ports/device_queries.h"
#include "ports/job_ports.h"
#include "store/fields.h"
#include "system/files.h"
#include "system/machine.h"
#include "verdict/changes.h"
#include "verdict/missing.h"

#include <sys/utsname.h>

namespace rdmaname {
namespace {

// Writes or reads the fields that the child which asks the firmware sends through its pipe.
void transfer(auto& io, Details& details) {
    const auto each = [&](auto& list, auto visit) {
        std::size_t count = list.size();
        io(count);
        list.resize(count);
        std::ranges::for_each(list, visit);
    };
    io(details.firmware, details.pcie_width);
    each(details.ports, [&](Port& port) {
        io(port.number, port.link, port.state, port.netdev, port.under_netvsc, port.raw, port.uplink, port.rate,
           port.subnet_prefix, port.lacks_address);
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

// The slot's GPUs, numbered among those that are present, as jobs number them.
std::vector<unsigned> gpus_of(const Slot& slot, const Inspection& context) {
    const auto& known = context.plan.state.gpus;
    const auto& all = context.plan.gpus.empty() ? context.host.topology.gpus : context.plan.gpus;
    // With no rule to say how many there should be, a lost GPU shows only by the record or by an unusual count.
    const bool is_whole = known ? all.size() >= known->count : contains(usual_gpu_counts, all.size());
    if (!slot.rule && !is_whole)
        return {};
    return context.host.topology.numbers_now(slot.rule ? slot.gpus : slot.assignment->gpus, all);
}

// The GPUs that the slot's rule gives it, or that the record has if it has lost its rule.
void add_gpus_of_slot(ListedDevice& listed, const Slot& slot, const Inspection& context) {
    const auto& pci = slot.card().pci;
    if (const GpuRule* by_gpu = context.plan.gpu_rule(slot.rule); by_gpu && pci) {
        listed.gpus_of_slot = gpus_of(slot, context);
        const bool is_by_tree = by_gpu->pairing.seat_of(*pci) && by_gpu->is_sure_of(*pci);
        listed.gpu_basis = slot.gpu_name.empty() ? "" : is_by_tree ? by_gpu->pairing.basis_of(*pci) : "the record";
    } else if (slot.rule && !slot.rule->serves.empty() && pci) {
        listed.gpus_of_slot = slot.rule->can_serve(context.host.topology.gpus.size()) ? slot.rule->gpus_served_at(*pci)
                                                                                      : std::vector<unsigned>{};
        listed.gpu_basis = "serves= in " + std::string{base_name(slot.rule->id.str())};
    } else if (!slot.rule && slot.assignment && !slot.assignment->gpus.empty()) {
        listed.gpus_of_slot = gpus_of(slot, context);
        listed.gpu_basis = "the record";
    }
}

ListedDevice listed_device(std::size_t position, const Inspection& context) {
    const auto& slots = context.plan.state.slots;
    const Slot& slot = slots[position];
    ListedDevice listed{slot.device, {}, slot.origin(), slot.is_on_fabric(), slot.first_name};
    listed.by_shipped_rule = slot.rule && slot.rule->shipped;
    listed.waived = slot.is_absent() ? slot.waiver.has_value() : slot.has_broken_device();

    add_gpus_of_slot(listed, slot, context);
    // Parents come first. A LAG member may have no rule, and the first function of its card then speaks for it.
    const auto parent = slot.card().parent();
    for (std::size_t p = position; parent && !slot.is_absent() && !listed.gpus_of_slot && p-- > 0;)
        if (const Card& other = slots[p].card(); !slots[p].is_absent() && other.kind == Kind::physical && other.pci &&
                                                 on_one_card(*other.pci, *parent) && other.pci <= parent)
            add_gpus_of_slot(listed, slots[p], context);
    return listed;
}

// A `fabric` rule that asks for nothing on this machine is for another.
bool has_fabric_rule(const Plan& plan) {
    const auto is_asked_for = [](const Slot& s) { return s.is_on_fabric() && (!s.is_absent() || s.assignment); };
    return std::ranges::any_of(plan.state.slots, is_asked_for) ||
           std::ranges::any_of(plan.shortfalls, [](const Shortfall& s) { return s.rule && s.rule->fabric; });
}

// Whether the rule can only be for InfiniBand, or is marked for jobs.
bool names_job_ports(const Rule* rule) {
    const auto holds_for = [&](Link link) {
        Card card;
        card.link = link;
        return std::ranges::all_of(rule->conditions,
                                   [&](const Condition& c) { return c.key() != "link" || c.holds(card, {}); });
    };
    return rule && (rule->fabric || (holds_for(Link::infiniband) && !holds_for(Link::ethernet)));
}

void add_baseline(Listing& listing, const Inspection& context) {
    const auto [observation, baseline, last_boot] = gather_evidence(context);
    const Differences differences = compare(baseline, observation);
    for (std::size_t s = 0; s < differences.known.size(); s++)
        for (auto& listed : listing.devices)
            if (differences.known[s] && observation.sightings[s].device.card == listed.device.card)
                listed.once_active = differences.known[s]->active_ports;

    const Plan& plan = context.plan;
    const auto is_lost = [&](const Slot& s) { return s.is_missing() && !s.remembered && names_job_ports(s.rule); };
    listing.has_lost_job_ports =
        std::ranges::any_of(differences.gone, &KnownDevice::for_jobs) ||
        std::ranges::any_of(plan.state.slots, is_lost) ||
        std::ranges::any_of(plan.shortfalls, [](const Shortfall& s) { return names_job_ports(s.rule); });
}

} // namespace

Listing listing_of(const Inspection& context) {
    const Host& host = context.host;
    const Plan& plan = context.plan;
    Listing listing{"", host};
    for (std::size_t s = 0; s < plan.state.slots.size(); s++) {
        const Slot& slot = plan.state.slots[s];
        if (slot.device.listed())
            listing.devices.push_back(listed_device(s, context));
        else if (slot.device.presence == Presence::in_other_netns)
            listing.in_other_netns.push_back(listed_device(s, context));
        else if (slot.is_absent() && slot.remembered && slot.assignment)
            listing.absent.push_back(listed_device(s, context));
    }
    // A container that was given none of the fabric's devices is meant to use those that it has.
    listing.has_fabric_rule =
        host.confined ? std::ranges::any_of(listing.devices, &ListedDevice::on_fabric_rule) : has_fabric_rule(plan);
    for (const auto& by_gpu : plan.gpu_rules)
        append(listing.gpu_counts, by_gpu.rule->gpu_counts);
    listing.missing = missing_devices(plan);
    add_baseline(listing, context);
    return listing;
}

Listing list_port_links(const Paths& paths, const Inspection& context) {
    Listing listing = listing_of(context);
    listing.host_name = host_name();
    listing.host.machine.dmi.merge(read_dmi(paths, {azure_dmi_field}));
    for (auto& listed : listing.devices) {
        listed.details.ports = read_port_links(paths, listed.device);
        listed.has_interface_here = context.host.outside_host_namespace && has_interface_here(paths, listed.device);
    }
    return listing;
}

void add_details(const Paths& paths, Listing& listing, Depth depth, const std::set<std::string>* names,
                 const std::set<std::string>& glanced) {
    std::vector<ListedDevice*> devices;
    for (auto& listed : listing.devices)
        if (!names || names->contains(listed.device.name))
            devices.push_back(&listed);
    const std::size_t needed = devices.size();
    for (auto& listed : listing.devices)
        if (glanced.contains(listed.device.name) && !contains(devices, &listed))
            devices.push_back(&listed);
    DeviceQueries queries{devices.size(),
                          [&](std::size_t d, const auto& progress) {
                              return format_details(read_details(paths, devices[d]->device, depth, progress));
                          },
                          needed};
    const auto& answers = queries.wait();
    for (std::size_t d = 0; d < devices.size(); d++) {
        if (const auto& answer = answers.at(d))
            devices[d]->details = parse_details(*answer);
        else
            devices[d]->details.hung = d < needed;
    }
}

std::string host_name() {
    utsname names{};
    uname(&names);
    return names.nodename;
}

std::string machine_type(const Paths& paths) {
    const std::string product = read_attribute(paths.sys + "/class/dmi/id/product_name").value_or("");
    return (product.empty() ? "" : product + ", ") + count_of(count_cpus(paths), "CPU");
}

} // namespace rdmaname
