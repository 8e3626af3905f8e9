// Can a program use this name? The `unusable` findings of `verify` and the service.
#pragma once

#include "ibverbs/probe.h"
#include "model/port_name.h"
#include "naming/state.h"
#include "system/paths.h"

namespace rdmaname {

// Nothing if the probe got all the way.
std::optional<Finding> unusable(const Paths& paths, const ProbeRequest& request, const ProbeResult& result,
                                Severity severity);

// Probes each device that has the name we gave it, and those that the user asks for.
Findings find_unusable(const Paths& paths, const State& state, const std::vector<PortName>& asked_for,
                       const ProbeFunction& ask = ask_libibverbs);

} // namespace rdmaname
