// What sysfs says of RDMA devices and their PCI functions.
#pragma once

#include "model/host.h"
#include "system/paths.h"

#include <set>

namespace rdmaname {

// Tells one load of ib_core from the next, with which kernel indexes start again. 0 if it is not loaded.
std::uint64_t rdma_generation(const Paths& paths);

// All but the index and the GUID, which netlink gives. Nothing if there is no device of that name.
std::optional<Device> read_device(const Paths& paths, const std::string& name);

// By the PCI_CLASS of a uevent: whether such a function can bring an RDMA device.
bool is_network_class(std::string_view pci_class);

std::vector<IdleFunction> read_idle_functions(const Paths& paths, const std::vector<Device>& devices);

Dmi read_dmi(const Paths& paths, const std::set<std::string>& fields);

// Has udev run its rules on the device again.
void announce_change(const Paths& paths, const Device& device);

// The same for its uverbs and umad nodes. Their links and aliases hold its name, and a rename sends them no event.
void announce_change_to_siblings(const Paths& paths, const Device& device);

} // namespace rdmaname
