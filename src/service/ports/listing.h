// A whole machine with its ports, as `list` shows it and `plan --machine` and `compare` read it back.
#pragma once

#include "model/gpu_pairing.h"
#include "model/lists.h"

#include <set>

namespace rdmaname {

// An InfiniBand partition key. Two ports can talk if they share a partition and one of them is a full member of it.
struct PartitionKey {
    std::uint16_t value = 0;

    // Takes "0x800b". An empty slot, 0x0000 or 0x8000, is no key.
    static std::optional<PartitionKey> parse(std::string_view text);
    std::string str() const;

    bool full_member() const { return (value & 0x8000) != 0; }
    // The partition that every port is in, for the subnet manager's sake.
    bool is_default() const { return (value & 0x7fff) == 0x7fff; }

    auto operator<=>(const PartitionKey&) const = default;
};

// The one key of a port to compare between hosts: a tenant's before the default, and a full member's before a limited
// one's.
std::optional<PartitionKey> telling_key(const std::vector<PartitionKey>& keys);

// The kernel's states, in its order, and two of our own.
enum class PortState { nop, down, init, armed, active, active_defer, unknown, not_read, not_answering };

// Empty for one that was not read.
std::string to_string(PortState state);
PortState parse_port_state(std::string_view text);

constexpr PortState last_of(PortState /*any*/) {
    return PortState::not_answering;
}

struct Port {
    unsigned number = 0;
    Link link = Link::unknown;
    PortState state = PortState::not_read;
    std::string netdev{};
    std::vector<PartitionKey> pkeys{}; // of an InfiniBand port, in the order of its table
    bool under_netvsc = false;         // its interface is the VF of a Hyper-V interface

    bool raw = false; // it has no GIDs, and takes only raw Ethernet packets

    bool uplink = false;         // of a device in switchdev mode
    std::string rate{};          // "400 Gb/sec (4X NDR)"
    std::string subnet_prefix{}; // of an InfiniBand port: "fe80:0000:0000:0000"
    std::string ip_subnet{};     // of its interface: "192.0.2.0/24"
    bool lacks_address = false;  // it is a RoCE port, and has only link-local GIDs

    bool active() const { return state == PortState::active || state == PortState::active_defer; }
    bool down() const { return state == PortState::down; }
    bool has_state() const { return state != PortState::not_read; }
};

// The sum of the rates in such a text as "400 Gb/sec (4X NDR),2.5 Gb/sec (1X SDR)", each rounded down.
unsigned gigabits_of(std::string_view rates);

// What people want to see of a device and no rule can ask. It changes at any time, so it is never stored.
struct Details {
    std::vector<Port> ports;
    std::string firmware{};
    bool hung = false; // the firmware did not answer, so only the ports' links are known

    std::optional<unsigned> pcie_width{};

    // In switchdev mode a device has a port for each possible VF and SF, and an uplink for each function.
    bool is_switchdev() const { return ports.size() > 1 && ports.back().raw; }
    // The ports that have a socket for a cable.
    std::vector<Port> wired_ports() const;
    // One value for each of those, or one for all if they agree.
    std::string by_port(std::string (*get)(const Port&)) const;
};

struct ListedDevice {
    Device device;
    Details details{};
    std::string rule{};
    bool on_fabric_rule = false;
    std::string first_name{};     // that the device had when it came in this boot
    std::vector<unsigned> gpus{}; // that it serves; see jobs/job_gpus.h
    // Outside the host's network namespace: whether its network interface was moved here.
    bool has_interface_here = false;
    std::optional<std::vector<unsigned>> gpus_of_slot{}; // if it, or its parent, is under a rule with {gpu} or `serves`
    bool waived = false;
    std::string gpu_basis{};   // what `gpus` rests on
    bool is_front_end = false; // by a guess, which is made only in a container that has all cards and no rules
    bool by_shipped_rule = false;
    std::set<unsigned> once_active{}; // the ports that the baseline has seen to be active

    const std::string& name() const { return device.name; }
};

// A device that should be here and is not.
struct MissingDevice {
    std::string name;
    std::optional<PciAddress> pci;
    std::string rule;
    bool waived = false;
};

struct ListedRule {
    std::string origin; // "file:line"
    std::string text;
    bool shipped = false;
    bool waived = false; // something that it asks for is absent, and waived
};

struct Listing {
    std::string host_name;
    Host host;
    std::vector<ListedDevice> devices{};
    std::string machine_type{}; // see machine_type()
    bool has_fabric_rule = false;
    std::vector<ListedDevice> in_other_netns{}; // they have no details
    std::vector<MissingDevice> missing{};
    std::vector<unsigned> gpu_counts = usual_gpu_counts; // at which no GPU is taken to be missing
    std::vector<ListedDevice> absent{};                  // the remembered cards
    bool has_lost_job_ports = false; // a device that had some, or that a rule for jobs asks for, is not there
    std::optional<std::vector<ListedRule>> rules{}; // see rules_in_use()

    const ListedDevice* find(const std::string& name) const { return find_or_null(devices, name, &ListedDevice::name); }
    // Those of `devices`, and then those in other network namespaces.
    std::vector<const ListedDevice*> present() const;
    // False if sysfs did not show a device whole, as while it is renamed or taken away.
    bool has_all_ports() const;
    // The device of the function that a VF or a sub-function is on, or null.
    const ListedDevice* parent_of(const ListedDevice& child) const;
    std::vector<const ListedDevice*> children_of(const ListedDevice& parent) const;
    // Whether the parent is in switchdev mode, where only its children carry RDMA.
    bool is_on_eswitch(const ListedDevice& child) const;
    // As a boot would find it, when the devices are back from other namespaces.
    Host host_at_boot() const;
};

} // namespace rdmaname
