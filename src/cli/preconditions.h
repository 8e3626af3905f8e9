// What several verbs make sure of before they start, or say at the end.
#pragma once

#include "cli/verb.h"
#include "engine/plan_context.h"

namespace rdmaname {

// Throws Failure.
void require_root(const Platform& platform, const std::string& verb);

// For a verb that shows or plans names where no event may have read the VPDs yet. It does nothing but as root on the
// host.
void read_vpds_if_root(const Platform& platform);

// On standard error.
void explain_if_no_devices(const Host& host);

} // namespace rdmaname
