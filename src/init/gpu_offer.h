// The {gpu} line that `init` offers.
#pragma once

#include "jobs/device_roles.h"
#include "naming/plan.h"

#include <map>
#include <string>

namespace rdmaname {

using GpuNames = std::map<PciAddress, std::string>;

GpuNames names_after_gpus(const Plan& plan, const GpuLine& line);

struct GpuOffer {
    std::string line{}; // empty if there is none to offer
    GpuNames names{};
};

// A line for the rails is offered only if it has been tried: it must name them all, and at a first boot without any one
// of them, or any one GPU, it must fail and give no wrong name. `earlier_lines` take all other cards.
GpuOffer offer_gpu_line(const Listing& listing, const DeviceRoles& roles, const std::string& stem,
                        const std::string& earlier_lines);

} // namespace rdmaname
