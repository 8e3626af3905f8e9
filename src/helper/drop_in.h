// rdma_rename [-v] DEVICE POLICY [NAME]. It uses no rule files, no state and no lock.
#pragma once

#include "helper/event.h"

namespace rdmaname {

// Returns the exit status. `event` is empty unless udev runs it.
int act_as_rdma_rename(const Paths& paths, const Event& event, int argc, char** argv);

} // namespace rdmaname
