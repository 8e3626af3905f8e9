// A whole machine, as `list` shows it and `plan --machine` and `compare` read it back.
#pragma once

#include "model/host.h"
#include "model/partition.h"

namespace rdmaname {

struct Port {
    unsigned number = 0;
    Link link = Link::unknown;
    std::string state{}; // "active", "down", "init"...; empty if it was not read
    std::string netdev{};
    std::vector<PartitionKey> pkeys{}; // of an InfiniBand port, in the order of its table
    bool under_netvsc = false;         // its interface is the VF of a Hyper-V interface

    bool active() const { return state == "active" || state == "active_defer"; }
};

// What people want to see of a device and no rule can ask. It changes at any time, so it is never stored.
struct Details {
    std::vector<Port> ports;
    std::string firmware{};
    std::optional<unsigned> numa_node{};

    // One value a port, or one for all if they agree.
    std::string by_port(std::string (*get)(const Port&)) const;
};

struct ListedDevice {
    Device device;
    Details details{};
    std::string rule{};
    bool on_fabric_line = false;
    std::string first_name{}; // that the device had when it came in this boot
};

struct Listing {
    std::string host_name;
    Dmi dmi;
    std::vector<ListedDevice> devices;
    std::vector<PciFunction> idle;
    std::string machine{}; // see machine_type()
    bool has_fabric_line = false;

    Host host() const;
};

} // namespace rdmaname
