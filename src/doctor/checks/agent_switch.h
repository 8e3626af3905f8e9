// The Azure agent's switch for RDMA, which both NetworkDirect and IPoIB depend on.
#pragma once

#include "doctor/facts/facts.h"

namespace rdmaname {

inline std::string restart_agent(const System& system) {
    return std::string{"systemctl restart "} + (system.family == System::Family::debian ? "walinuxagent" : "waagent");
}

inline std::string agent_switch_is_off(const AzureAgent& agent) {
    return "the Azure agent's RDMA set-up is off: OS.EnableRDMA is not 'y' in " + agent.config;
}

inline Fix turn_agent_switch_on(const System& system, const AzureAgent& agent) {
    return {"Turn it on. Only 'y' counts, not 'yes' or 'true', and the last line wins.",
            {"printf '\\nOS.EnableRDMA=y\\n' >>" + agent.config, restart_agent(system)}};
}

} // namespace rdmaname
