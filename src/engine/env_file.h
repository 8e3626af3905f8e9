#pragma once

#include "jobs/selection.h"
#include "system/lock.h"

namespace rdmaname {

// Keeps the job ports in /run/rdmaname/env, once names are final. With none there is no file. A file cannot follow a
// link that comes up later, so it goes by the ports alone and not by their states.
void save_env_file(const RecordLock& lock, const Paths& paths, const Selection& job_ports);

} // namespace rdmaname
