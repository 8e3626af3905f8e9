// What people want to see of a device and no rule can ask. It changes at any time, so it is never stored.
#pragma once

#include "model/host.h"
#include "system/paths.h"

namespace rdmaname {

struct Port {
    unsigned number = 0;
    Link link = Link::unknown;
    std::string state; // "active", "down", "init"...
    std::string netdev;

    bool active() const { return state == "active"; }
};

struct Details {
    std::vector<Port> ports;
    std::string firmware;
    std::optional<unsigned> numa_node;
};

Details read_details(const Paths& paths, const Device& device);

} // namespace rdmaname
