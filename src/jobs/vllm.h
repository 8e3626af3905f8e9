// vLLM starts its own workers, and gives each the adapter that a map has for its GPU.
#pragma once

#include "jobs/affinity.h"
#include "jobs/consumers.h"

namespace rdmaname {

// Returns why it cannot, as a clause, or nothing.
std::string add_vllm_map(Environment& environment, const Listing& listing, const Selection& selection,
                         const GpuMap& map, const Variables& inherited);

} // namespace rdmaname
