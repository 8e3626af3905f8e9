// What all output of --json has in common.
#pragma once

#include "store/json.h"

namespace rdmaname {

// Members are only ever added, and that does not change the version.
constexpr unsigned document_version = 1;

} // namespace rdmaname
