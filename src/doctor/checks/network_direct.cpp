// Azure's old sizes (H16r, NC24r) have no InfiniBand function, but a Hyper-V channel that Intel MPI uses through DAPL.

#include "doctor/checks/agent_switch.h"
#include "doctor/checks/checks.h"
#include "doctor/checks/remedies.h"

namespace rdmaname {

Findings check_network_direct(const Facts& facts) {
    if (!facts.network_direct ||
        std::ranges::any_of(facts.adapters, [](const Adapter& a) { return a.function && a.is_infiniband(); }))
        return {};
    const std::string way_out = "Move to a size with SR-IOV InfiniBand, or: ";
    const auto fault = [&](const std::string& saw, Fix fix) {
        fix.advice.insert(0, way_out);
        return Findings{
            {.code = Code::network_direct,
             .message = "this size has NetworkDirect, and " + saw,
             .fix = std::move(fix),
             .why = "Its RDMA needs the module hv_network_direct, DAPL, and an address from the Azure agent."}};
    };

    if (const Module* module = facts.absent("hv_network_direct"))
        return fault("no driver for it: " + why_absent(facts, "hv_network_direct"),
                     module->installed == false
                         ? Fix{"Boot an Azure kernel that has the module; mainline never had it."}
                         : load_module(facts, "hv_network_direct"));
    if (facts.network_direct->dapl == false)
        return fault(
            "no dat.conf, without which the agent stops before it sets the address",
            {"Install DAPL, and restart the agent.", install_commands(facts.system, {"libdapl2 dapl2-utils", "dapl"})});
    if (facts.agent && facts.agent->rdma_enabled == false)
        return fault(agent_switch_is_off(*facts.agent), turn_agent_switch_on(facts.system, *facts.agent));
    return {note("this size has NetworkDirect: there is no ib0, and rping is no fair test of it")};
}

} // namespace rdmaname
