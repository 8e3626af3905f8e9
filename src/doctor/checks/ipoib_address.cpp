// The connection manager finds an InfiniBand port by its IPoIB address. On Azure the agent sets that.

#include "doctor/checks/agent_switch.h"
#include "doctor/checks/checks.h"
#include "doctor/checks/remedies.h"
#include "model/text.h"

namespace rdmaname {

namespace {

struct AgentFault {
    std::string cause;
    Fix fix;
};

std::string address_for(const AzureAgent& agent, const Netdev& netdev) {
    if (!agent.pairs)
        return agent.shared_address;
    std::string mac = netdev.short_mac();
    std::erase(mac, ':');
    const auto pair =
        std::find_if(agent.pairs->begin(), agent.pairs->end(), [&](const auto& p) { return lower(p.first) == mac; });
    return pair == agent.pairs->end() ? "" : pair->second;
}

// In the order in which the agent gets to them.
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
    if (netdev.up && !netdev.addresses)
        return unknown("cannot tell whether " + printable(netdev.name) + " has an address" +
                       (asked ? "" : "; " + cause));
    return {.code = Code::no_ipoib_address,
            .severity = error_if(asked),
            .message = printable(netdev.name) + (netdev.has_address() ? " is down: " : " has no address: ") + cause,
            .fix = std::move(fix),
            .why = "rping, and all that connects through librdmacm, fails. Programs that use plain verbs work."};
}

} // namespace

Findings check_ipoib_address(const Facts& facts) {
    const auto& netdevs = facts.netdevs;
    if (std::ranges::none_of(facts.adapters,
                             [](const Adapter& a) { return a.is_infiniband() && a.has_active_port(); }) ||
        std::ranges::any_of(netdevs, [](const Netdev& n) { return n.is_ipoib() && n.up && n.has_address(); }))
        return {};
    const auto first = std::ranges::find_if(netdevs, std::mem_fn(&Netdev::is_ipoib));
    if (first != netdevs.end() && facts.agent && facts.agent->rdma_enabled)
        return {unaddressed(facts, *facts.agent, *first)};
    if (first != netdevs.end() && first->up && !first->addresses)
        return {unknown("cannot tell whether " + printable(first->name) + " has an address")};
    // Many a cluster does without.
    const std::string state = first == netdevs.end() && facts.absent("ib_ipoib")
                                  ? why_absent(facts, "ib_ipoib")
                                  : "no IPoIB interface is up with an address";
    return {note(state + ": rping and librdmacm need IPoIB, plain verbs do not")};
}

} // namespace rdmaname
