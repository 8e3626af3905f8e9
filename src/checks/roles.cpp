#include "checks/roles.h"

#include "checks/device_lists.h"
#include "model/device_name.h"
#include "model/text.h"

#include <functional>

namespace rdmaname {

namespace {

template <typename Test>
bool any_other(const Facts& facts, const Adapter& adapter, Test test) {
    return std::any_of(facts.adapters.begin(), facts.adapters.end(), [&](const Adapter& other) {
        return &other != &adapter && test(other) && why_never_for_jobs(facts, other).empty();
    });
}

// Most cards make each port a PCI function of its own.
bool on_one_card(const Adapter& a, const Adapter& b) {
    if (!a.function || !b.function || b.function->has_physfn)
        return false;
    PciAddress twin = a.function->address;
    twin.function = b.function->address.function;
    return twin == b.function->address;
}

bool lacks_only_a_second_cable(const Facts& facts, const Adapter& adapter, const Port& port) {
    const auto has_live_port = [&](const Adapter& a) {
        return std::any_of(a.ports.begin(), a.ports.end(),
                           [&](const Port& p) { return p.active() && p.link == port.link; });
    };
    return port.state == "down" && (has_live_port(adapter) || any_other(facts, adapter, [&](const Adapter& other) {
                                        return on_one_card(adapter, other) && has_live_port(other);
                                    }));
}

std::string why_port_is_spare(const Facts& facts, const Adapter& adapter, const Port& port) {
    if (adapter.software || is_asked_for(facts, adapter, port))
        return {};
    if (adapter.sub_function || (adapter.function && adapter.function->has_physfn))
        return "a function for a guest or a container";
    if (lacks_only_a_second_cable(facts, adapter, port))
        return "a second port without a cable";
    if (port.link == Link::ethernet &&
        (adapter.is_infiniband() || any_other(facts, adapter, std::mem_fn(&Adapter::is_infiniband))))
        return "Ethernet beside InfiniBand";
    return {};
}

// Many an Ethernet card could do RDMA and was never meant to. It is missed if it is the host's only hope, or if its
// like has a device.
std::string why_idle_is_fine(const Facts& facts, const Adapter& adapter) {
    const auto is_twin = [&](const Adapter& other) {
        return other.has_device() && other.function && other.function->id == adapter.function->id;
    };
    const bool beside_infiniband = any_other(facts, adapter, std::mem_fn(&Adapter::is_infiniband));
    if (adapter.is_infiniband() || (!beside_infiniband && any_other(facts, adapter, is_twin)))
        return {};
    return beside_infiniband || any_other(facts, adapter, std::mem_fn(&Adapter::has_device)) ? "Ethernet without RDMA"
                                                                                             : "";
}

// Azure's images block it on the sizes whose MANA has no RDMA, where the device crashes UCX and libfabric.
bool is_blocked_by_image(const Facts& facts) {
    const Module* module = facts.absent("mana_ib");
    return module && std::any_of(module->lines.begin(), module->lines.end(),
                                 [](const Place& p) { return base_name(p.file) == "blacklist-mana-ib.conf"; });
}

// A container sees all the host's devices in sysfs, and is often given only some.
bool is_withheld(const Facts& facts, const Adapter& adapter) {
    const auto has_node = [](const Adapter& a, DeviceNode::State state) { return a.node && a.node->state == state; };
    return facts.system.container && has_node(adapter, DeviceNode::State::absent) &&
           std::any_of(facts.adapters.begin(), facts.adapters.end(), [&](const Adapter& other) {
               return has_node(other, DeviceNode::State::present) && !is_accelerated_networking(facts, other);
           });
}

bool is_raw_packet_only(const Adapter& adapter) {
    return adapter.first_name.starts_with("manae_");
}

} // namespace

bool is_asked_for(const Facts& facts, const Adapter& adapter, const Port& port) {
    return adapter.on_fabric_line || std::any_of(facts.settings.begin(), facts.settings.end(), [&](const Setting& s) {
               return has_text(s.value, adapter.name) && names_exactly(s, adapter.name, port.number);
           });
}

bool has_addressed_roce_port(const Facts& facts) {
    for (const auto& adapter : facts.adapters)
        for (const auto& port : adapter.ports)
            if (port.active() && port.routable_gid() && is_for_jobs(facts, adapter, port))
                return true;
    return false;
}

bool is_accelerated_networking(const Facts& facts, const Adapter& adapter) {
    if (!adapter.is_made_by(mellanox) || adapter.is_infiniband())
        return false;
    return (facts.system.azure && is_mellanox_vf(adapter.function->id) && !adapter.on_fabric_line) ||
           std::any_of(adapter.ports.begin(), adapter.ports.end(), [&](const Port& port) {
               const Netdev* netdev = facts.netdev(port.netdev);
               return netdev && netdev->under_netvsc;
           });
}

std::string why_no_rc(const Adapter& adapter) {
    if (is_raw_packet_only(adapter))
        return "MANA's raw-packet device for DPDK has no RC";
    return adapter.is_made_by(amazon) ? "EFA has SRD and UD, and no RC" : "";
}

std::string why_never_for_jobs(const Facts& facts, const Adapter& adapter) {
    if (is_accelerated_networking(facts, adapter))
        return "accelerated networking";
    if (is_raw_packet_only(adapter))
        return "raw packets for DPDK";
    if (adapter.has_device())
        return is_withheld(facts, adapter) ? "not given to this container" : "";
    const PciFunction& function = *adapter.function;
    if (function.driver.ends_with("vfio-pci") || function.driver.ends_with("vfio_pci") || function.driver == "pci-stub")
        return "reserved by " + function.driver;
    if (function.bonded && std::any_of(facts.adapters.begin(), facts.adapters.end(), [&](const Adapter& other) {
            return other.has_device() && on_one_card(adapter, other);
        }))
        return "merged into a bond";
    if (adapter.is_made_by(microsoft) && is_blocked_by_image(facts))
        return "MANA, whose mana_ib the image blacklists on sizes without RDMA";
    return {};
}

std::string why_not_for_jobs(const Facts& facts, const Adapter& adapter) {
    if (auto never = why_never_for_jobs(facts, adapter); !never.empty())
        return never;
    if (!adapter.has_device())
        return why_idle_is_fine(facts, adapter);
    std::string why;
    for (const auto& port : adapter.ports)
        if (why = why_port_is_spare(facts, adapter, port); why.empty())
            break;
    return why;
}

bool is_for_jobs(const Facts& facts, const Adapter& adapter, const Port& port) {
    return why_never_for_jobs(facts, adapter).empty() && why_port_is_spare(facts, adapter, port).empty();
}

std::vector<std::string> fabric_ports(const Facts& facts) {
    const bool by_lines =
        std::any_of(facts.adapters.begin(), facts.adapters.end(), std::mem_fn(&Adapter::on_fabric_line));
    std::vector<std::string> ports;
    for (const auto& adapter : facts.adapters)
        for (const auto& port : adapter.ports)
            if (DeviceName::parse(adapter.name) &&
                (by_lines ? adapter.on_fabric_line : is_for_jobs(facts, adapter, port)))
                ports.push_back(adapter.name + ":" + std::to_string(port.number));
    std::sort(ports.begin(), ports.end(), natural_less);
    return ports;
}

} // namespace rdmaname
