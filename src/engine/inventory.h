// The devices that are present: names from netlink, facts from the state or, for new devices, from sysfs.
#pragma once

#include "naming/state.h"
#include "system/netlink.h"
#include "system/paths.h"

namespace rdmaname {

// Fills in Host::devices, and Host::hidden_names for those that sysfs cannot show.
Host take_inventory(const Paths& paths, RdmaSocket& socket, const State& known);

// "rping (pid 812)" for each process that has the device open.
std::vector<std::string> users_of(const Paths& paths, RdmaSocket& socket, std::uint32_t index);

// The name of our own processes while they try a device. They are no reason to refuse a rename.
constexpr const char* probe_process_name = "rdmaname-probe";

} // namespace rdmaname
