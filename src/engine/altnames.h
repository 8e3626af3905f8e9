// The option `altname`: a device's network interfaces get its name as an alternative name.
#pragma once

#include "engine/plan_context.h"

namespace rdmaname {

// Only final names are given, since a network manager acts on them at once. Throws Failure.
void update_altnames(const RecordLock& lock, const Paths& paths, Kernel& kernel, const PlanContext& context);

// For those that the kernel refused.
Findings altname_findings(const Paths& paths);

// Whether systemd-networkd could not be told yet, and update_altnames() is to try again soon.
bool has_unannounced_altnames(const Paths& paths);

} // namespace rdmaname
