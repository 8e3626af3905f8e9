#pragma once

#include "system/paths.h"

namespace rdmaname {

// The service. Returns at SIGTERM or SIGINT. While nothing happens it sleeps without a timer.
void serve(const Paths& paths);

} // namespace rdmaname
