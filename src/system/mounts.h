#pragma once

#include "system/paths.h"

namespace rdmaname {

// Whether what is at paths.var now is what will be there once the boot is over.
bool var_is_mounted(const Paths& paths);

} // namespace rdmaname
