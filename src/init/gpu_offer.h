// The {gpu} line that `init` offers.
#pragma once

#include "naming/plan.h"

#include <functional>

namespace rdmaname {

using GpuNames = std::map<PciAddress, std::string>;
GpuNames names_after_gpus(const Plan& plan, const GpuLine& line);

struct GpuOffer {
    std::string line; // empty if none gives each GPU its adapters
    GpuNames names{};
    Findings findings{}; // twins; or with no line, what the machine lacks for one
};

// `stem_of` gives the start of the name for a card.
GpuOffer offer_gpu_line(const Host& host, const std::function<std::string(const Device&)>& stem_of);

} // namespace rdmaname
