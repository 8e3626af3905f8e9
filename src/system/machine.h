// Facts about this machine and this boot.
#pragma once

#include "model/host.h"
#include "system/paths.h"

namespace rdmaname {

Time uptime();

// For poll(2), so that it does not return early.
int poll_timeout(Time duration);

// The wall-clock time of a moment of this boot: "2026-01-31T08:00:00Z".
std::string utc_time(Time since_boot);

std::string host_name();

// "Virtual Machine, 96 CPUs". In a cloud, DMI is the same for all sizes.
std::string machine_type(const Paths& paths);

std::string boot_id(const Paths& paths);

// A hash that tells this machine from a clone of its disk; empty if nothing does. Nothing if only root could tell.
std::optional<std::string> machine_identity(const Paths& paths);

// "rdmaname=0" on the kernel command line.
bool switched_off(const Paths& paths);

// Whether udev has events queued or running.
bool udev_is_busy(const Paths& paths);

} // namespace rdmaname
