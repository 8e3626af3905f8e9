#include "doctor/checks/roles.h"

#include "doctor/checks/device_lists.h"

namespace rdmaname {
namespace {

template <typename Test>
bool any_other(const Facts& facts, const Adapter& adapter, Test test) {
    return std::ranges::any_of(facts.adapters, [&](const Adapter& other) {
        return &other != &adapter && std::invoke(test, other) && why_never_for_jobs(facts, other).empty();
    });
}

// Many Ethernet cards could do RDMA and were never meant to. Such a card needs a device only if the host has no other
// usable adapter, or if another card of the same model has one.
std::string why_no_device_is_needed(const Facts& facts, const Adapter& adapter) {
    const auto is_same_model = [&](const Adapter& other) {
        return other.has_device() && other.pci_id() == adapter.pci_id();
    };
    const bool beside_infiniband = any_other(facts, adapter, &Adapter::is_infiniband);
    if (adapter.is_infiniband() || (!beside_infiniband && any_other(facts, adapter, is_same_model)))
        return {};
    if (!beside_infiniband && !any_other(facts, adapter, &Adapter::has_device))
        return {};
    const std::string cause = why_ofed_is_in_the_way(facts, adapter);
    return "Ethernet without RDMA" + (cause.empty() ? "" : ", since " + cause);
}

// Azure's images block mana_ib on the sizes whose MANA has no RDMA, where the device crashes UCX and libfabric.
bool is_blocked_by_image(const Facts& facts) {
    const Module* module = facts.absent("mana_ib");
    return module && std::ranges::any_of(module->lines,
                                         [](const Place& p) { return base_name(p.file) == "blacklist-mana-ib.conf"; });
}

bool all_ports_have(const Adapter& adapter, PortRole role) {
    return !adapter.ports.empty() &&
           std::ranges::count(adapter.ports, role, &PortFacts::role) == std::ssize(adapter.ports);
}

// Whether the setting asks for this port by the device's whole name.
bool names_exactly(const Setting& setting, const std::string& name, unsigned port) {
    const auto choice = parse_choice(setting);
    return choice && choice->picks_devices() && !choice->excludes &&
           std::ranges::any_of(choice->entries, [&](const auto& entry) {
               return entry.name == name && entry.port.value_or(port) == port;
           });
}

bool has_port_for_jobs(const Facts& facts, const Adapter& adapter) {
    return std::ranges::any_of(adapter.ports, [&](const PortFacts& port) { return is_for_jobs(facts, adapter, port); });
}

} // namespace

bool is_asked_for(const Facts& facts, const Adapter& adapter, const Port& port) {
    return adapter.listed->on_fabric_rule || std::ranges::any_of(facts.settings, [&](const Setting& s) {
               return has_text(s.value, adapter.name()) && names_exactly(s, adapter.name(), port.number);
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
    return adapter.has_device()
               ? adapter.has_role(PortRole::accelerated_networking)
               : facts.on_azure() && is_azure_network_vf(adapter.function->pci_id, adapter.function->link());
}

bool is_inaccessible(const Facts& facts, const Adapter& adapter) {
    const auto is_given = [](const Adapter& a) {
        return a.node && a.node->state == DeviceNode::State::present && a.node->open_error == 0;
    };
    return facts.system.container && adapter.node && adapter.node->open_error != 0 &&
           std::ranges::any_of(facts.adapters, [&](const Adapter& other) {
               return is_given(other) && !is_accelerated_networking(facts, other);
           });
}

bool has_roce_off(const Adapter& adapter) {
    return all_ports_have(adapter, PortRole::without_roce);
}

std::string why_no_rc(const Adapter& adapter) {
    if (adapter.has_role(PortRole::raw_packet))
        return "MANA's raw-packet device for DPDK has no RC";
    for (const PortRole role : {PortRole::sub_device, PortRole::switchdev})
        if (all_ports_have(adapter, role))
            return "it is " + why_unused(role) + ", and has no RC";
    return adapter.is_made_by(amazon) ? "EFA has SRD and UD, and no RC" : "";
}

const Adapter* lag_owner_of(const Facts& facts, const Adapter& adapter) {
    return find_or_null(facts.adapters, [&](const Adapter& other) {
        return !adapter.has_device() && other.has_device() &&
               adapter.function->is_lag_member_into(other.card(), other.listed->first_name);
    });
}

bool carries_jobs(const Facts& facts, const Adapter& eswitch) {
    return std::ranges::any_of(facts.adapters, [&](const Adapter& child) {
        const auto parent = child.card().parent();
        return parent && eswitch.card().pci && on_one_card(*parent, *eswitch.card().pci) &&
               has_port_for_jobs(facts, child);
    });
}

// OFED has empty modules in the place of some, so a module that is loaded proves nothing. One that has made a device
// has been built for OFED.
std::string why_ofed_is_in_the_way(const Facts& facts, const Adapter& adapter) {
    const DriverStack* stack = adapter.driver_stack();
    if (!facts.ofed.replaces_core() || adapter.has_device() || !stack || adapter.is_made_by(mellanox))
        return {};
    const std::string name{stack->rdma_module};
    const Module* module = facts.absent(name);
    const bool works = std::ranges::any_of(facts.adapters, [&](const Adapter& other) {
        return other.has_device() && other.driver_stack() && other.driver_stack()->rdma_module == name;
    });
    return works || (module && module->block != Module::Block::none)
               ? ""
               : "OFED has replaced the kernel's RDMA modules, and " + name + " works only if it is built for OFED";
}

std::string why_never_for_jobs(const Facts& facts, const Adapter& adapter) {
    if (!adapter.ports.empty() && std::ranges::none_of(adapter.ports, can_serve_jobs, &PortFacts::role))
        return why_unused(adapter.ports.front().role);
    if (adapter.has_device())
        return is_inaccessible(facts, adapter) ? "not given to this container" : "";

    const PciFunction& function = *adapter.function;
    if (is_accelerated_networking(facts, adapter))
        return why_unused(PortRole::accelerated_networking);
    if (function.is_passed_through())
        return "reserved by " + function.driver;
    if (const Adapter* other = lag_owner_of(facts, adapter))
        return function.beside_switchdev && !function.bonded ? "in one e-switch with " + other->label()
                                                             : "a member of a bond";
    if (adapter.is_made_by(microsoft) && is_blocked_by_image(facts))
        return "MANA, whose mana_ib the image blacklists on sizes without RDMA";
    // The image needs OFED on its sizes with InfiniBand, and on most others MANA's device would be of no use.
    if (adapter.is_made_by(microsoft) && facts.ofed.replaces_core())
        return "MANA, which has no RDMA device under OFED, and this size may not offer RDMA at all";
    return {};
}

std::string why_not_for_jobs(const Facts& facts, const Adapter& adapter) {
    if (adapter.left_out)
        return {};
    if (auto never = why_never_for_jobs(facts, adapter); !never.empty())
        return never;
    if (!adapter.has_device())
        return why_no_device_is_needed(facts, adapter);
    return has_port_for_jobs(facts, adapter) || adapter.ports.empty() ? "" : why_unused(adapter.ports.front().role);
}

bool is_for_jobs(const Facts& facts, const Adapter& adapter, const PortFacts& port) {
    return is_used_by_jobs(port.role, is_asked_for(facts, adapter, port)) && !is_inaccessible(facts, adapter);
}

std::vector<std::string> fabric_ports(const Facts& facts) {
    const PortRole role = role_that_jobs_use(facts.listing);
    std::vector<std::string> ports;
    for (const auto& adapter : facts.adapters)
        for (const auto& port : adapter.ports)
            if (port.role == role && DeviceName::parse(adapter.name()) && !is_inaccessible(facts, adapter))
                ports.push_back(fmt::format("{}:{}", adapter.name(), port.number));
    std::ranges::sort(ports, natural_less);
    return ports;
}

} // namespace rdmaname
