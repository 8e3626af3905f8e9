// What is wrong with the names as they stand.
#pragma once

#include "naming/plan.h"

namespace rdmaname {

// The shapes that rdma-core's rule and Amazon's make: ibp59s0f0, roceP257p0s0, opao1, iwx0011223344556677.
bool is_named_by_rdma_core(const std::string& name);

// "mlx5_ib0 (0101:00:00.0)"
std::string described(const Slot& slot);

// Parts of verdict/verdict.h. `plan` is one made in Mode::name_new, which takes foreign renames as they are.
Findings find_name_faults(const Plan& plan, const Host& host, Time now);
Findings find_names_without_rule(const Plan& plan);
Findings compare_with_fresh_install(const Plan& plan, const Rules& rules, const Host& host, Time now);

// Whether no driver is loading, the required devices have settled, and none has a rename pending that can be made.
bool names_final(const Plan& plan, const Host& host);

// The rules that are meant to pair cards with GPUs, and cannot.
Findings find_rules_without_affinity(const Plan& plan, const Machine& machine);

} // namespace rdmaname
