// Ports that are not active.

#include "checks/checks.h"
#include "checks/roles.h"
#include "model/text.h"

namespace rdmaname {

namespace {

const std::string on_azure =
    "Ports take a minute after boot. Then restart or redeploy the VM, and last ask Azure's support.";

bool lacks_guid(const Adapter& adapter, const PortFacts& port) {
    const bool vf = adapter.function && (adapter.function->has_physfn || is_mellanox_vf(adapter.function->id));
    return vf && port.link == Link::infiniband &&
           (!adapter.guid.known() ||
            (port.gids && (port.gids->empty() || port.gids->front().value.ends_with(":0000:0000:0000:0000"))));
}

Remark no_guid(const Facts& facts, const std::string& name) {
    return {.code = "no-guid",
            .saw = name + " is a VF that has no GUID",
            .why = "The subnet manager does not activate a port without one.",
            .fix = facts.system.azure
                       ? Fix{on_azure}
                       : Fix{"Give it one on the host that owns the card, then bind the VF's driver again.",
                             {"ip link set PF vf NUMBER node_guid GUID port_guid GUID"}}};
}

Remark no_subnet_manager(const Facts& facts, const std::string& name, const Port& port) {
    return {.code = "no-subnet-manager",
            .saw = name + " has a link, and is still in state " + printable(port.state),
            .why = "No subnet manager has configured it, so it has no address on the fabric.",
            .fix = {facts.system.azure ? on_azure
                                       : "Run one subnet manager on the fabric: on a managed switch, or opensm on one "
                                         "host. For VFs it needs virtualization enabled."}};
}

Remark port_down(const Facts& facts, const std::string& name, const PortFacts& port) {
    Remark remark{.code = "port-down", .why = "Nothing is sent or received on it."};
    const Netdev* netdev = port.link == Link::infiniband ? nullptr : facts.netdev(port.netdev);
    if (netdev && !netdev->up) {
        remark.saw = name + " is down, because its interface " + printable(netdev->name) + " is";
        remark.fix = {"Bring the interface up, here and in the network configuration.",
                      {"ip link set " + shell_word(netdev->name) + " up"}};
    } else if (port.link == Link::infiniband && port.physical == PortFacts::disabled) {
        remark.saw = name + " is down: it is disabled";
        remark.fix = {facts.system.azure ? on_azure : "Enable it with ibportstate, or on the switch."};
    } else {
        remark.saw =
            name + " is down: " + (netdev ? printable(netdev->name) + " has no carrier" : "it finds no link partner");
        remark.fix = {facts.system.azure ? on_azure : "Check the cable, and the port of the switch."};
    }
    return remark;
}

} // namespace

Remarks check_ports(const Facts& facts, const Adapter& adapter) {
    if (adapter.ports.empty())
        return {unknown("cannot read the ports of " + adapter.label())};
    Remarks remarks;
    for (const auto& port : adapter.ports) {
        const std::string name = adapter.label() + " port " + std::to_string(port.number);
        const bool wanted = is_for_jobs(facts, adapter, port);
        if (port.state.empty()) {
            remarks.push_back(unknown("cannot read the state of " + name));
            continue;
        }
        // The diagnosis hears of an adapter's only port whether it is wanted or not.
        if (port.active() || (!wanted && adapter.has_active_port()))
            continue;
        Remark& remark = remarks.emplace_back(lacks_guid(adapter, port) ? no_guid(facts, name)
                                              : port.link == Link::infiniband && port.state != "down"
                                                  ? no_subnet_manager(facts, name, port)
                                                  : port_down(facts, name, port));
        remark.device = adapter.name;
        // Many a server has a further Ethernet card that nobody has turned on.
        if (const Netdev* netdev = facts.netdev(port.netdev); netdev && netdev->is_ethernet() && !netdev->up)
            remark.level = error_if(is_asked_for(facts, adapter, port) || !has_addressed_roce_port(facts));
    }
    return remarks;
}

} // namespace rdmaname
