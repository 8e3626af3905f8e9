// Which nodes should be alike.
#pragma once

#include "fleet/node.h"

namespace rdmaname {

struct Peers {
    std::vector<const FleetNode*> nodes;
    const FleetNode* typical = nullptr; // it has the commonest cards, and among those the commonest names
    std::string hardware;               // "8 x 15b3:101c MT_0000000223, 1 x 15b3:1016 MSF0010110035"
    bool may_lack_cards = false;        // its cards are some of another group's, and that looks like a fault
};

// The largest group first. Nodes with the same cards are peers. So is a node that has nearly those of a larger group.
std::vector<Peers> group_by_hardware(const std::vector<FleetNode>& nodes);

} // namespace rdmaname
