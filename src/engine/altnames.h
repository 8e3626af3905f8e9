// The option `altname`: a device's network interfaces get its name as an alternative name.
#pragma once

#include "engine/plan_context.h"

namespace rdmaname {

// Only final names are given, since a network manager acts on them at once. Throws Failure.
void update_altnames(const RecordLock& lock, const Paths& paths, Kernel& kernel, const PlanContext& context);
// Tells systemd-networkd of the changes. It may not answer, so the caller must hold no lock.
void announce_altnames(const Paths& paths, Time now);

// For those that the kernel refused, and those that are no longer where we left them.
Findings altname_findings(const Paths& paths, Kernel& kernel);

} // namespace rdmaname
