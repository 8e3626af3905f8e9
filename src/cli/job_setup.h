// What `env` and `exec` have in common.
#pragma once

#include "cli/verb.h"
#include "engine/plan_context.h"
#include "jobs/consumers.h"

namespace rdmaname {

constexpr Option for_option{"for", "LIST", "ucx, nccl, openmpi, libfabric, mvapich2, nvshmem (default ucx,nccl)"};
constexpr Option gpu_option{"gpu", "N|ADDRESS", "Only the ports that serve this GPU"};
constexpr Option rank_option{"rank", nullptr, "Only the ports of this rank's GPU, or with none, of its NUMA node"};

struct JobSetup {
    Selection selection; // this rank's; if it is empty, it says why
    Environment environment{};
    // What is missing or not final. `env` warns of these, and `exec` refuses.
    std::vector<std::string> faults{};
};

// Takes no lock, and asks the firmware only of the devices that it selects. Throws UsageError and Failure.
JobSetup set_up_job(const Invocation& invocation);

} // namespace rdmaname
