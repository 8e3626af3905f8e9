// The options that `env` and `exec` have in common.
#pragma once

#include "cli/verb.h"
#include "health/job_setup.h"

namespace rdmaname {

constexpr Option for_option{"for", "LIST",
                            "ucx, nccl, openmpi, libfabric, mvapich2, nvshmem, efa, vllm (default ucx,nccl)"};
constexpr Option gpu_option{"gpu", "N|ADDRESS", "Only the ports that serve this GPU"};
constexpr Option rank_option{"rank", nullptr, "Only the ports of this rank's GPUs, or with none, of its NUMA node"};

// Throws UsageError and Failure.
JobSetup requested_job(const Invocation& invocation);

} // namespace rdmaname
