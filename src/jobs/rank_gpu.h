// Which GPU a rank of a job will use, by what its launcher and its GPU's runtime document.
#pragma once

#include "model/topology.h"
#include "system/paths.h"
#include "system/process.h"

namespace rdmaname {

// With neither member the rank has no GPU.
struct RankGpu {
    std::optional<PciAddress> pci{};
    std::string doubt{}; // why it cannot be told, as a clause
};

// Throws Failure for a variable that is malformed, or that names a GPU which is not there.
RankGpu gpu_of_rank(const Paths& paths, const Variables& variables, const std::vector<PciEndpoint>& gpus);

} // namespace rdmaname
