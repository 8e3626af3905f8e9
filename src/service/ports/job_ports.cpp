#include "ports/job_ports.h"

#include "model/driver_table.h"
#include "model/text.h"

#include <array>

namespace rdmaname {
namespace {

// A VF or a sub-function counts as part of its parent's card.
bool share_a_card(const Card& a, const Card& b) {
    return a.pci && b.pci && on_one_card(a.physfn.value_or(*a.pci), b.physfn.value_or(*b.pci));
}

template <typename Test>
bool any_port(const Listing& listing, Test test) {
    return std::ranges::any_of(listing.devices, [&](const ListedDevice& listed) {
        return !listed.device.sub_device && !listed.device.card.internal &&
               std::ranges::any_of(listed.details.ports, [&](const Port& port) { return test(listed, port); });
    });
}

bool is_down_beside_a_live_port(const Listing& listing, const ListedDevice& listed, const Port& port) {
    return port.down() && !listed.once_active.contains(port.number) &&
           any_port(listing, [&](const ListedDevice& other, const Port& its) {
               return its.active() && its.link == port.link && share_a_card(listed.device.card, other.device.card);
           });
}

// A rule matches a whole device, and cannot say which of a ConnectX-3's two ports it means.
PortRole role_on_fabric_rule(const ListedDevice& listed, const Port& port) {
    const auto& ports = listed.details.ports;
    if (port.link == Link::ethernet && contains(ports, Link::infiniband, &Port::link))
        return PortRole::beside_infiniband;
    const auto is_live = [&](const Port& other) { return other.active() && other.link == port.link; };
    const bool lacks_cable = port.down() && !listed.once_active.contains(port.number);
    return lacks_cable && std::ranges::any_of(ports, is_live) ? PortRole::second_port : PortRole::job;
}

} // namespace

PortRole role_of(const Listing& listing, const ListedDevice& listed, const Port& port) {
    const Card& card = listed.device.card;
    const bool ethernet = !is_fabric_link(card, port.link);
    const bool for_guest = card.kind == Kind::vf || card.kind == Kind::sf;
    if (listed.device.sub_device)
        return PortRole::sub_device;
    if (listed.first_name.starts_with("manae_"))
        return PortRole::raw_packet;
    if (card.internal)
        return PortRole::internal;
    if (port.raw)
        return listed.details.is_switchdev() ? PortRole::switchdev : PortRole::without_roce;
    if (listed.waived)
        return PortRole::waived;
    if (ethernet && card.kind != Kind::software && !listed.has_interface_here &&
        std::ranges::any_of(listing.devices, &ListedDevice::has_interface_here))
        return PortRole::interface_elsewhere;
    if (listed.on_fabric_rule)
        return role_on_fabric_rule(listed, port);
    if ((is_azure(listing.host.machine.dmi) && is_azure_network_vf(card.pci_id, port.link)) ||
        (card.pci_id.starts_with(mellanox) && port.under_netvsc))
        return PortRole::accelerated_networking;
    // Whoever moved its interface into this namespace means it to be used.
    if (listed.has_interface_here && ethernet)
        return PortRole::job;
    if (listing.has_fabric_rule)
        return PortRole::not_on_fabric_rule;
    if (for_guest && !listing.host.confined && (ethernet || port.down()))
        return PortRole::for_guest;
    if (is_down_beside_a_live_port(listing, listed, port))
        return PortRole::second_port;
    if (!ethernet)
        return PortRole::job;

    // A software device exists only because somebody means to use it.
    const bool has_infiniband =
        any_port(listing, [](const ListedDevice& other,
                             const Port& its) { return is_fabric_link(other.device.card, its.link); }) ||
        std::ranges::any_of(listing.in_other_netns,
                            [](const ListedDevice& l) {
                                return is_fabric_link(l.device.card, l.device.card.link) && !l.device.card.internal;
                            }) ||
        std::ranges::any_of(listing.host.deviceless, &PciFunction::is_hosts_infiniband);
    if (has_infiniband && card.kind != Kind::software)
        return PortRole::beside_infiniband;
    if (listed.is_front_end)
        return PortRole::front_end;
    // The same holds for a device that was given to a container.
    return listing.host.confined ? PortRole::job : PortRole::candidate;
}

bool has_role(const Listing& listing, const ListedDevice& listed, PortRole role) {
    return std::ranges::any_of(listed.details.ports,
                               [&](const Port& port) { return role_of(listing, listed, port) == role; });
}

PortRole role_that_jobs_use(const Listing& listing) {
    const auto is_for_jobs = [&](const ListedDevice& listed) { return has_role(listing, listed, PortRole::job); };
    return std::ranges::any_of(listing.devices, is_for_jobs) ? PortRole::job : PortRole::candidate;
}

bool is_meant_for_jobs(const Listing& listing, const ListedDevice& listed) {
    ListedDevice sound = listed;
    sound.waived = false;
    if (sound.details.ports.empty())
        sound.details.ports = {{1, listed.device.card.link}};
    return has_role(listing, sound, PortRole::job);
}

// With no rule to say so, the VFs of an e-switch are likelier to be the rails than any other RoCE port.
bool may_be_a_rail(const Listing& listing, const ListedDevice& listed) {
    if (has_role(listing, listed, PortRole::job))
        return true;
    return (has_role(listing, listed, PortRole::candidate) || listing.is_on_eswitch(listed)) &&
           role_that_jobs_use(listing) == PortRole::candidate;
}

bool should_have_job_ports(const Listing& listing) {
    const auto has_one = [&](const std::vector<ListedDevice>& list) {
        return std::ranges::any_of(list,
                                   [&](const ListedDevice& listed) { return is_meant_for_jobs(listing, listed); });
    };
    return listing.host.confined || listing.has_fabric_rule || listing.has_lost_job_ports || has_one(listing.devices) ||
           has_one(listing.in_other_netns) || has_one(listing.absent) ||
           std::ranges::any_of(listing.host.deviceless, &PciFunction::is_hosts_infiniband);
}

std::set<std::string> devices_that_may_lack_cables(const Listing& listing) {
    std::set<std::string> names;
    for (const auto& listed : listing.devices)
        for (const auto& port : listed.details.ports) {
            const auto is_its_neighbour = [&](const ListedDevice& other, const Port& its) {
                return &its != &port && its.link == port.link && share_a_card(listed.device.card, other.device.card);
            };
            if (listed.device.card.kind == Kind::physical &&
                (!listed.on_fabric_rule || listed.details.ports.size() > 1) &&
                !listed.once_active.contains(port.number) && is_for_jobs(role_of(listing, listed, port)) &&
                any_port(listing, is_its_neighbour))
                names.insert(listed.device.name);
        }
    return names;
}

bool is_given_on_request(const Listing& listing, const ListedDevice& listed, const Port& port, PortRequest request) {
    if (request == PortRequest::by_glob)
        return !listed.waived && can_serve_jobs(role_of(listing, listed, port));
    return request == PortRequest::by_port_name || port.uplink || !listed.details.is_switchdev();
}

std::string why_unused(PortRole role) {
    constexpr std::array reasons{"",
                                 "",
                                 "matched by no 'fabric' rule",
                                 "a function for a guest or a container",
                                 "a second port without a cable",
                                 "Ethernet beside InfiniBand",
                                 "likely the front end, beside the GPUs' own adapters",
                                 "a port whose interface is in another network namespace",
                                 "waived by 'rdmaname accept --force'",
                                 "accelerated networking",
                                 "raw packets for DPDK",
                                 "a sub-device for fabric management",
                                 "an internal link to the NVSwitches",
                                 "an e-switch in switchdev mode",
                                 "a port with RoCE turned off"};
    return reasons.at(static_cast<std::size_t>(role));
}

std::string switchdev_advice(bool has_children) {
    return std::string{"In switchdev mode a function's own ports carry no RDMA. "} +
           (has_children ? "Add 'fabric' to the rule of its VFs or sub-functions; 'rdmaname init' prints such a rule."
                         : "Make a VF or a sub-function on it, and add 'fabric' to its rule.");
}

bool is_azure_network_vf(const std::string& pci_id, Link link) {
    return link != Link::infiniband && is_mellanox_vf(pci_id);
}

} // namespace rdmaname
