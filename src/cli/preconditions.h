// What several verbs make sure of before they start, or say at the end.
#pragma once

#include "cli/verb.h"
#include "engine/plan_context.h"

namespace rdmaname {

// Throws Failure.
void require_root(const Platform& platform, const std::string& verb);

// On standard error.
void explain_if_no_devices(const Host& host);

} // namespace rdmaname
