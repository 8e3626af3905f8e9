// Which nodes should be alike, and which device of one node corresponds to which of another.
#pragma once

#include "ports/listing.h"

#include <array>

namespace rdmaname {

enum class Aspect { card, name, link, state, pkey, rule, firmware, gpu, ib_subnet, ip_subnet, rate, pcie_width, gpus };
constexpr std::size_t aspect_count = 12; // of a device. `gpus` is an aspect of a node

struct NodeDevice {
    std::string model; // "15b3:101c MT_0000000223", or "software"
    std::string place; // its PCI address. Of a VF or an SF, that of its parent
    std::string child; // "VF 3", or empty
    // Indexed by aspect. An empty value is unknown, and is left out of the comparison.
    std::array<std::string, aspect_count> values;

    const std::string& value(Aspect aspect) const { return values.at(static_cast<std::size_t>(aspect)); }
    bool is_card() const { return child.empty(); }
    bool operator==(const NodeDevice&) const = default;
};

// A node of a fleet, reduced to what is compared.
struct FleetNode {
    std::string name;
    std::string machine;
    std::vector<NodeDevice> devices;         // in PCI order
    std::vector<std::string> deviceless_ids; // of functions that have no RDMA device
    std::uint64_t guid_sum = 0;              // tells two hosts of one name from one host that was asked twice
    std::size_t type = 0;                    // see Collection
    std::string gpus{};                      // how many it has; empty if that is unknown

    bool operator==(const FleetNode&) const = default;
};

FleetNode node_from(Listing listing);

// The n-th card of a model, or a VF or SF of it.
struct Counterpart {
    std::string_view model;
    std::size_t position = 0;
    std::string_view child;

    auto operator<=>(const Counterpart&) const = default;
};

// The counterpart of each device of the node. Cards of one model go by PCI order, since a cloud gives each VM
// addresses of its own. Where the node has fewer or more than its typical peer, they go by address, or else by name.
std::vector<Counterpart> counterparts_of(const FleetNode& node, const FleetNode& typical);

struct Peers {
    std::vector<const FleetNode*> nodes;
    const FleetNode* typical = nullptr; // it has the commonest cards, and among those the commonest names
    std::string hardware;               // "8 x 15b3:101c MT_0000000223, 1 x 15b3:1016 MSF0010110035"
    bool may_lack_cards = false;        // its cards are some of another group's, and that looks like a fault
};

// Returns the largest group first. Nodes with the same cards are peers. A node also joins a larger group if it has
// nearly the same cards: most of them, or all but one. It also joins if it lacks all the InfiniBand, or if it lacks
// more and that is rare: it is the only such node, or one in a hundred.
std::vector<Peers> group_by_hardware(const std::vector<FleetNode>& nodes);

} // namespace rdmaname
