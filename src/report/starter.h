#pragma once

#include "naming/plan.h"

namespace rdmaname {

// What `init` prints: rules that pin each required card to its address. Devices that the plan names keep those names,
// and the others are offered one.
std::string starter_rules(const Plan& plan, const Dmi& dmi);

} // namespace rdmaname
