// What people want to see of a device and no rule can ask. It changes at any time, so it is never stored.
#pragma once

#include "model/host.h"
#include "model/partition.h"
#include "system/paths.h"

namespace rdmaname {

struct Port {
    unsigned number = 0;
    Link link = Link::unknown;
    std::string state; // "active", "down", "init"...
    std::string netdev;
    std::vector<PartitionKey> pkeys{}; // of an InfiniBand port, in the order of its table

    bool active() const { return state == "active" || state == "active_defer"; }
};

struct Details {
    std::vector<Port> ports;
    std::string firmware;
    std::optional<unsigned> numa_node;
};

// `self` is the device's directory in sysfs, and `function` that of its parent.
std::vector<Port> read_ports(const std::string& self, const std::string& function);

Details read_details(const Paths& paths, const Device& device);

} // namespace rdmaname
