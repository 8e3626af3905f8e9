// Can a program use this name? The `unusable` findings of `verify` and the service.
#pragma once

#include "ibverbs/probe.h"
#include "model/finding.h"
#include "system/paths.h"

namespace rdmaname {

// Nothing if the probe got all the way.
std::optional<Finding> unusable(const Paths& paths, const ProbeRequest& request, const ProbeResult& result);

} // namespace rdmaname
