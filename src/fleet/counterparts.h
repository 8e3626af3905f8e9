// Which device of one node answers to which of another.
#pragma once

#include "fleet/node.h"

namespace rdmaname {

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

} // namespace rdmaname
