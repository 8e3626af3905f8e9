// What is unwise about the names that a plan gives. Only `plan` and `apply` say so: the host is in order.
#pragma once

#include "naming/plan.h"

namespace rdmaname {

Findings advise_on(const Plan& plan, const Machine& machine);

// Parts of advise_on(). `verify` gives the first too, and `init` the second.
Findings find_lines_without_affinity(const Plan& plan, const Machine& machine);
Findings find_twins(const Plan& plan);

} // namespace rdmaname
