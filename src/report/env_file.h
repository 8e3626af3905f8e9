#pragma once

#include "engine/view.h"

namespace rdmaname {

// Keeps /run/rdmaname/env at what `env` would print, once names are final. With nothing to select there is no file.
void keep_env_file(const Lock& lock, const Paths& paths, const View& view);

} // namespace rdmaname
