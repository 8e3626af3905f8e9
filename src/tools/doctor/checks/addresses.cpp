// The addresses by which ports are reached.
#include "doctor/checks/checks.h"
#include "doctor/checks/remedies.h"
#include "doctor/checks/roles.h"

namespace rdmaname {
namespace {

Finding no_gid(const Facts& facts, const Adapter& adapter, const PortFacts& port) {
    const Netdev* netdev = facts.netdev(port.netdev);
    const std::string interface = port.netdev.empty() ? "INTERFACE" : shell_word(port.netdev);
    Finding finding{.code = Code::no_gid,
                    .severity = error_if(!has_addressed_roce_port(facts)),
                    .device = adapter.name(),
                    .message = adapter.label(port) + " has no RoCE v2 address",
                    .fix = {"Give the interface an address, here and in the network configuration."},
                    .why = "Address resolution fails on it. A link-local GID reaches one segment at most."};
    if (netdev && !netdev->up)
        finding.fix.commands.push_back("ip link set " + interface + " up");
    if (netdev && netdev->has_address()) {
        finding.message += ", though " + printable(port.netdev) + " has an IP address";
        finding.fix.advice = "The interface must be up, and RoCE v2 enabled on the adapter.";
        return finding;
    }
    if (netdev && netdev->address)
        finding.message += ": " + printable(port.netdev) + " has no IP address";
    finding.fix.commands.push_back("ip address add ADDRESS/PREFIX dev " + interface);
    return finding;
}

Finding only_roce_v1(const Adapter& adapter, const PortFacts& port) {
    return {.code = Code::no_gid,
            .severity = Severity::warning,
            .device = adapter.name(),
            .message = adapter.label(port) + " has only RoCE v1, which reaches one segment only",
            .fix = {"If its peers are in other subnets, enable RoCE v2 on the adapter, or use one that has it."},
            .why = "RoCE v1 has no IP header, so no router passes it on."};
}

struct AgentFault {
    std::string cause;
    Fix fix;
};

std::string address_for(const AzureAgent& agent, const Netdev& netdev) {
    if (!agent.pairs)
        return agent.shared_address;
    std::string mac = netdev.short_mac();
    std::erase(mac, ':');
    const auto pair = std::ranges::find_if(*agent.pairs, [&](const auto& p) { return lower(p.first) == mac; });
    return pair == agent.pairs->end() ? "" : pair->second;
}

// The causes are tested in the order in which the agent would run into them.
AgentFault agent_fault(const System& system, const AzureAgent& agent, const Netdev& netdev) {
    const std::string restart = restart_agent(system);
    const auto after_installing = [&](const std::string& advice, const Package& package) {
        Fix fix{advice, install_commands(system, package)};
        fix.commands.push_back(restart);
        return fix;
    };
    const Fix redeploy{
        "Check that the size has InfiniBand, and restart the agent. If that is all well, redeploy the VM.", {restart}};

    if (agent.version >= Version{{2, 9, 1, 1}} && agent.version < Version{{2, 12, 0, 2}})
        return {"the Azure agent's daemon, " + agent.version.str() + ", never sets RDMA up",
                after_installing(
                    "Upgrade its package to 2.12.0.2 or later; its updating itself is not enough.",
                    {system.id == "ubuntu" ? "walinuxagent" : "waagent", "WALinuxAgent", "python-azure-agent"})};
    if (agent.has_precondition == false)
        return {
            "/var/lib/waagent/SharedConfig.xml lacks rdmaIPv4Address or rdmaMacAddress, so the Azure agent gives up",
            redeploy};
    if (agent.kvp_is_damaged)
        return {"IPoIB_Data in /var/lib/hyperv/.kvp_pool_0 is malformed, so the Azure agent uses none of it", redeploy};
    if (!netdev.name.starts_with("ib"))
        return {"the Azure agent knows IPoIB only by a name that starts with 'ib'",
                {"Remove the rule that renames the interface, and reboot."}};
    if (agent.pairs && address_for(agent, netdev).empty())
        return {"IPoIB_Data in /var/lib/hyperv/.kvp_pool_0 has no address for it", redeploy};
    if (!agent.pairs && agent.has_precondition && !agent.has_ifconfig)
        return {"the Azure agent needs ifconfig, which is not installed",
                after_installing("Install it, and restart the agent.", {"net-tools", "net-tools"})};
    return {agent.complaint.empty() ? "the Azure agent should have set it"
                                    : "the Azure agent's log says " + quote(agent.complaint),
            {"Restart the agent. It tries once at each start, for about a minute.", {restart}}};
}

Finding unaddressed(const Facts& facts, const AzureAgent& agent, const Netdev& netdev) {
    const bool asked = agent.rdma_enabled == true;
    auto [cause, fix] = asked ? agent_fault(facts.system, agent, netdev)
                              : AgentFault{agent_switch_is_off(agent), turn_agent_switch_on(facts.system, agent)};
    if (const std::string address = address_for(agent, netdev); !address.empty())
        fix.advice += " Until the next boot, this does too: ip link set " + shell_word(netdev.name) +
                      " up; ip address add " + address + "/16 dev " + shell_word(netdev.name);
    if (netdev.up && !netdev.address)
        return unknown("cannot tell whether " + printable(netdev.name) + " has an address" +
                       (asked ? "" : "; " + cause));
    return {.code = Code::no_ipoib_address,
            .severity = error_if(asked),
            .message = printable(netdev.name) + (netdev.has_address() ? " is down: " : " has no address: ") + cause,
            .fix = std::move(fix),
            .why = "rping, and all that connects through librdmacm, fails. Programs that use plain verbs work."};
}

} // namespace

// A RoCE port is reached by the IP address of its interface.
Findings check_gids(const Facts& facts, const Adapter& adapter) {
    Findings findings;
    for (const auto& port : adapter.ports) {
        const bool spare = !is_for_jobs(facts, adapter, port) && adapter.ports.size() > 1;
        if (port.link != Link::ethernet || !port.active() || adapter.iwarp || adapter.is_made_by(amazon) || spare ||
            port.raw)
            continue;
        if (!port.gids)
            findings.push_back(unknown("cannot read the GIDs of " + adapter.label(port)));
        else if (std::ranges::none_of(*port.gids, &Gid::roce_v2) && std::ranges::any_of(*port.gids, &Gid::is_ipv4))
            findings.push_back(only_roce_v1(adapter, port));
        else if (!port.routable_gid())
            findings.push_back(no_gid(facts, adapter, port));
    }
    return findings;
}

// The connection manager finds an InfiniBand port by its IPoIB address. On Azure the agent sets the address.
Findings check_ipoib_address(const Facts& facts) {
    const auto& netdevs = facts.netdevs;
    if (std::ranges::none_of(facts.adapters,
                             [](const Adapter& a) { return a.is_infiniband() && a.has_active_port(); }) ||
        facts.has_usable_ipoib())
        return {};
    const auto first = std::ranges::find_if(netdevs, &Netdev::is_ipoib);
    if (first != netdevs.end() && facts.agent && facts.agent->rdma_enabled)
        return {unaddressed(facts, *facts.agent, *first)};
    if (first != netdevs.end() && first->up && !first->address)
        return {unknown("cannot tell whether " + printable(first->name) + " has an address")};
    // Many clusters run without IPoIB, so this is only a note.
    const std::string state = first == netdevs.end() && facts.absent("ib_ipoib")
                                  ? why_absent(facts, "ib_ipoib")
                                  : "no IPoIB interface is up with an address";
    return {note(state + ": rping and librdmacm need IPoIB, plain verbs do not")};
}

// cloud-init shortens an IPoIB address to six bytes, and on Azure that can be an Ethernet interface's.
Findings check_duplicate_mac(const Facts& facts) {
    if (!facts.cloud_init_failure)
        return {};
    const std::string& failure = *facts.cloud_init_failure;
    Findings findings;
    for (const auto& [ethernet, ipoib] : facts.mac_clashes())
        findings.push_back(
            {.code = Code::duplicate_mac,
             .severity = error_if(!failure.empty()),
             .message = "to cloud-init, " + printable(ethernet->name) + " and " + printable(ipoib->name) +
                        " both have the address " + printable(ethernet->mac) +
                        (failure.empty() ? "" : ", and its last run failed: " + quote(failure)),
             .fix = {"Stop it from configuring the network, and reduce /etc/netplan/50-cloud-init.yaml to DHCP on eth0 "
                     "with no match by MAC. A mistake in that file cuts off SSH: use 'netplan try'.",
                     {"echo 'network: {config: disabled}' >/etc/cloud/cloud.cfg.d/99-disable-network-config.cfg"}},
             .why = "Whenever it happens to list the IPoIB interface first, it leaves the network unconfigured."});
    return findings;
}

} // namespace rdmaname
