// The states and partitions of ports.
#include "doctor/checks/checks.h"
#include "doctor/checks/roles.h"
#include "verdict/usability.h"

namespace rdmaname {
namespace {

const std::string azure_port_advice =
    "Ports take a minute after boot. Then restart or redeploy the VM, and last ask Azure's support.";

bool lacks_guid(const Adapter& adapter, const PortFacts& port) {
    const bool vf = adapter.card().kind == Kind::vf || is_mellanox_vf(adapter.pci_id());
    return vf && port.link == Link::infiniband &&
           (!adapter.card().guid.known() ||
            (port.gids && (port.gids->empty() || port.gids->front().value.ends_with(":0000:0000:0000:0000"))));
}

Finding no_guid(const Facts& facts, const std::string& name) {
    return {.code = Code::no_guid,
            .message = name + " is a VF that has no GUID",
            .fix = facts.on_azure()
                       ? Fix{azure_port_advice}
                       : Fix{"Give it one on the host that owns the adapter, then bind the VF's driver again.",
                             {"ip link set PF vf NUMBER node_guid GUID port_guid GUID"}},
            .why = "The subnet manager does not activate a port without one."};
}

Finding no_subnet_manager(const Facts& facts, const std::string& name, const Port& port) {
    return {.code = Code::no_subnet_manager,
            .message = name + " has a link, and is still in state " + to_string(port.state),
            .fix = {facts.on_azure() ? azure_port_advice
                                     : "Run one subnet manager on the fabric: on a managed switch, or opensm on one "
                                       "host. For VFs it needs virtualization enabled."},
            .why = "No subnet manager has configured it, so it has no address on the fabric."};
}

Finding port_down(const Facts& facts, const std::string& name, const PortFacts& port) {
    Finding finding{.code = Code::port_down, .why = "Nothing is sent or received on it."};
    const Netdev* netdev = port.link == Link::infiniband ? nullptr : facts.netdev(port.netdev);
    if (netdev && !netdev->up) {
        finding.message = name + " is down, because its interface " + printable(netdev->name) + " is";
        finding.fix = {"Bring the interface up, here and in the network configuration.",
                       {"ip link set " + shell_word(netdev->name) + " up"}};
    } else if (port.link == Link::infiniband && port.physical == PortFacts::disabled) {
        finding.message = name + " is down: it is disabled";
        finding.fix = {facts.on_azure() ? azure_port_advice : "Enable it with ibportstate, or on the switch."};
    } else {
        finding.message =
            name + " is down: " + (netdev ? printable(netdev->name) + " has no carrier" : "it finds no link partner");
        finding.fix = {facts.on_azure() ? azure_port_advice : "Check the cable, and the port of the switch."};
    }
    return finding;
}

} // namespace

// Explains why a port is not active.
Findings check_ports(const Facts& facts, const Adapter& adapter) {
    if (adapter.ports.empty())
        return {unknown("cannot read the ports of " + adapter.label())};
    if (auto finding = adapter.left_out) {
        finding->why = "Jobs get fewer ports than the rules ask for.";
        return {*finding};
    }
    if (has_roce_off(adapter))
        return {{Code::port_down, Severity::error, adapter.name(), adapter.label() + " has RoCE turned off",
                 enable_roce(adapter.card()), "It takes raw Ethernet packets, and no RDMA."}};
    Findings findings;
    for (const auto& port : adapter.ports) {
        const std::string name = adapter.label(port);
        const bool is_needed_uplink = port.uplink && carries_jobs(facts, adapter);
        const bool wanted = is_needed_uplink || is_for_jobs(facts, adapter, port);
        if (port.role == PortRole::switchdev && !is_needed_uplink)
            continue;
        if (!port.has_state()) {
            findings.push_back(unknown("cannot read the state of " + name));
            continue;
        }
        // If no port is active, the diagnosis needs the reason even for ports that jobs do not use.
        if (port.active() || (!wanted && adapter.has_active_port()))
            continue;
        Finding& finding =
            findings.emplace_back(lacks_guid(adapter, port)                       ? no_guid(facts, name)
                                  : port.link == Link::infiniband && !port.down() ? no_subnet_manager(facts, name, port)
                                                                                  : port_down(facts, name, port));
        finding.device = adapter.name();
        // Many servers have a spare Ethernet card that nobody has brought up.
        if (const Netdev* netdev = facts.netdev(port.netdev); netdev && netdev->is_ethernet() && !netdev->up)
            finding.severity = error_if(is_asked_for(facts, adapter, port) || !has_addressed_roce_port(facts));
        // The VF's own port decides whether jobs can run, so the uplink only warns.
        if (is_needed_uplink)
            finding.severity = Severity::warning;
    }
    return findings;
}

// One host cannot tell whether its peers are in its partition, only whether it is in any.
Findings check_partition(const Facts& facts, const Adapter& adapter) {
    Findings findings;
    for (const auto& port : adapter.ports) {
        if (port.link != Link::infiniband || !port.active() || !is_for_jobs(facts, adapter, port))
            continue;
        const std::string name = adapter.label(port);
        if (port.pkeys.empty())
            findings.push_back(unknown("cannot read the partition key of " + name));
        else if (std::ranges::none_of(port.pkeys, &PartitionKey::full_member))
            findings.push_back(
                {.code = Code::partition,
                 .severity = Severity::warning,
                 .device = adapter.name(),
                 .message =
                     name + " is a full member of no partition: its key is " + telling_key(port.pkeys).value().str(),
                 .fix = {facts.on_azure() ? "Recreate the VMs in one availability set, or in one scale set with "
                                            "singlePlacementGroup=true."
                                          : "Make the port a full member, in the subnet manager's partitions.conf."},
                 .why = "Two limited members cannot talk, so traffic to a host like this one times out."});
    }
    return findings;
}

} // namespace rdmaname
