// Whether devices are yet to come, because the kernel, udev or OFED's openibd is still loading their drivers.
// Once the first cards of a boot have their names, only InfiniBand cards and missing ones count, so that the return of
// an optional Ethernet card is no alarm.
#pragma once

#include "engine/plan_context.h"

namespace rdmaname {

// openibd.service loads OFED's drivers, and unloads those that it finds loaded.
bool has_openibd(const Paths& paths);

// Systemd is not to be asked under the naming lock, where udev would wait for it, nor for a job, where each rank would
// ask.
enum class Systemd { skip, ask };
// Fills in Host::drivers. No name depends on it.
void look_at_drivers(const Paths& paths, PlanContext& context, Systemd systemd);

} // namespace rdmaname
