#pragma once

#include "jobs/affinity.h"
#include "jobs/consumers.h"

namespace rdmaname {

// What `env --json` prints.
std::string environment_json(const Environment& environment, const Selection& selection);
// What SGLang takes: names with commas, or where there is a map, JSON from each GPU's number to such a list.
std::string device_names_text(const Selection& selection, const GpuMap& map);

} // namespace rdmaname
