// A whole machine, as `list` shows it and `plan --machine` and `compare` read it back.
#pragma once

#include "model/gpu_pairing.h"
#include "model/host.h"
#include "model/partition.h"

#include <span>

namespace rdmaname {

struct Port {
    unsigned number = 0;
    Link link = Link::unknown;
    std::string state{}; // "active", "down", "init"...; empty if it was not read
    std::string netdev{};
    std::vector<PartitionKey> pkeys{}; // of an InfiniBand port, in the order of its table
    bool under_netvsc = false;         // its interface is the VF of a Hyper-V interface

    bool raw = false; // it has no GIDs, and takes only raw Ethernet packets

    bool active() const { return state == "active" || state == "active_defer"; }
};

// What people want to see of a device and no rule can ask. It changes at any time, so it is never stored.
struct Details {
    std::vector<Port> ports;
    std::string firmware{};
    bool hung = false; // the firmware did not answer, so only the ports' links are known

    // In switchdev mode a device has a port for each possible VF and SF, and then its uplink.
    bool is_switchdev() const { return ports.size() > 1 && ports.back().raw; }
    // Those that have a socket for a cable.
    std::span<const Port> wired_ports() const { return std::span{ports}.last(is_switchdev() ? 1 : ports.size()); }
    // One value for each of those, or one for all if they agree.
    std::string by_port(std::string (*get)(const Port&)) const;
};

struct ListedDevice {
    Device device;
    Details details{};
    std::string rule{};
    bool on_fabric_line = false;
    std::string first_name{};     // that the device had when it came in this boot
    std::vector<unsigned> gpus{}; // that it serves; see jobs/job_gpus.h
    // Outside the host's network namespace: whether its network interface was moved here.
    bool has_interface_here = false;
    std::optional<std::vector<unsigned>> gpus_of_slot{}; // if it, or its parent, is on a {gpu} line
    bool waived = false;
};

// A device that should be here and is not.
struct MissingDevice {
    std::string name;
    std::optional<PciAddress> pci;
    std::string rule;
    bool waived = false;
};

struct Listing {
    std::string host_name;
    Machine machine;
    std::vector<ListedDevice> devices;
    std::vector<PciFunction> idle;
    std::string machine_type{}; // see machine_type()
    bool has_fabric_line = false;
    std::vector<ListedDevice> lent{}; // they have no details
    std::vector<MissingDevice> missing{};
    Topology topology{};
    std::vector<unsigned> gpu_counts = usual_gpu_counts; // at which no GPU is taken to be missing
    bool confined = false;                               // as in Host
    std::vector<ListedDevice> withheld{};                // the same
    std::vector<ListedDevice> absent{};                  // the cards for which names are reserved
    bool has_waiver = false;

    // False if sysfs did not show a device whole, as while it is renamed or taken away.
    bool has_all_ports() const;
    // With its lent devices back.
    Host host() const;
};

} // namespace rdmaname
