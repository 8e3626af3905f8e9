#pragma once

#include "jobs/consumers.h"

namespace rdmaname {

// What `env --json` prints.
std::string environment_json(const Environment& environment, const Selection& selection);

} // namespace rdmaname
