#pragma once

#include "engine/plan_context.h"
#include "model/listing.h"

namespace rdmaname {

// Both leave out the machine, and have only the DMI fields that the rules in force and the job ports depend on.

// Of the details, only each port's number and link layer. It asks no firmware.
Listing list_port_links(const Paths& paths, const PlanContext& context);

Listing list_devices(const Paths& paths, const PlanContext& context);

} // namespace rdmaname
