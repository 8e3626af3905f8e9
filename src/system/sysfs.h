// The one reader of what sysfs says of RDMA devices and their PCI functions. It reads a copy of a host too, in which
// links stay inside paths.root, and a device may be a plain directory.
#pragma once

#include "model/listing.h"
#include "system/paths.h"

#include <set>

namespace rdmaname {

// Tells one load of ib_core from the next, with which kernel indexes start again. 0 if it is not loaded.
std::uint64_t rdma_generation(const Paths& paths);

// Nothing if there is no device of that name. Only netlink knows its index, and whether it is a sub-device.
std::optional<Device> read_device(const Paths& paths, const std::string& name);

std::string device_directory(const Paths& paths, const Device& device);

// The number and the link layer of each port, which the kernel knows without asking the firmware. Throws Failure.
std::vector<Port> read_port_links(const Paths& paths, const Device& device);
// All else too. Each port's state and each slot of its key table is a command to the firmware. Throws Failure.
Details read_details(const Paths& paths, const Device& device);

// By the PCI_CLASS of a uevent: whether such a function can bring an RDMA device.
bool is_network_class(std::string_view pci_class);

// The physical network functions that have none of these devices. A function whose class cannot be read is left out,
// and added to `unread`. Throws Failure.
std::vector<PciFunction> read_idle_functions(const Paths& paths, const std::vector<Device>& devices,
                                             std::vector<PciAddress>* unread = nullptr);

Dmi read_dmi(const Paths& paths, const std::set<std::string>& fields);

// The uverbs and umad nodes of a device, as their directories in sysfs.
std::vector<std::string> read_nodes(const Paths& paths, const Device& device);

// Has udev run its rules again on what has this directory in sysfs.
void announce_change(const std::string& directory);

} // namespace rdmaname
