// A node of a fleet, reduced to what is compared.
#pragma once

#include "model/listing.h"

#include <array>

namespace rdmaname {

enum class Aspect { card, name, link, state, pkey, rule, firmware, gpu, subnet_prefix, ip_subnet, rate, pcie_width };
constexpr std::size_t aspect_count = 12;

struct NodeDevice {
    std::string model; // "15b3:101c MT_0000000223", or "software"
    std::string place; // its PCI address. Of a VF or an SF, that of its parent
    std::string child; // "VF 3", or empty
    // By aspect. One that is empty is not known, and is left out of the comparison.
    std::array<std::string, aspect_count> values;

    const std::string& value(Aspect aspect) const { return values.at(static_cast<std::size_t>(aspect)); }
    bool is_card() const { return child.empty(); }
    bool operator==(const NodeDevice&) const = default;
};

struct FleetNode {
    std::string name;
    std::string machine;
    std::vector<NodeDevice> devices;   // in PCI order
    std::vector<std::string> idle_ids; // of functions that have no RDMA device
    std::uint64_t guid_sum = 0;        // tells two hosts of one name from one host that was asked twice
    std::size_t type = 0;              // see Collection

    bool operator==(const FleetNode&) const = default;
};

FleetNode node_from(Listing listing);

} // namespace rdmaname
