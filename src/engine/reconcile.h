// Read, plan and rename.
#pragma once

#include "engine/plan_context.h"

namespace rdmaname {

// The plan of the result has no renames left. Throws Failure if the kernel refuses a rename for a reason that another
// plan would not cure.
PlanContext reconcile(const Lock& lock, const Paths& paths, Kernel& kernel, PlanRequest request = {});

// The parts, which `apply` shares.

// Each writes only what differs from the stored file.
void store_state(const Lock& lock, const Paths& paths, PlanContext& context, const State& state);
void store_snapshot(const Lock& lock, const Paths& paths, PlanContext& context);

struct RenameError {
    std::size_t step = 0; // those before it are made
    int error = 0;
    std::string message;
};
std::optional<RenameError> make_renames(Kernel& kernel, Plan& plan);

// Takes the plan's renames as made, and stores that.
void mark_renamed(const Lock& lock, const Paths& paths, PlanContext& context);

} // namespace rdmaname
