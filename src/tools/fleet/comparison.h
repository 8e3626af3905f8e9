// Each group votes on each aspect of each device. It does no I/O. A subnet counts only where most nodes share it, so
// that a routed fabric with a subnet for each port raises no alarm.
#pragma once

#include "fleet/collection.h"

namespace rdmaname {

// What Aspect::card can be.
constexpr std::string_view card_present = "present";
constexpr std::string_view card_absent = "absent";
constexpr std::string_view card_deviceless = "without an RDMA device";

struct ValueGroup {
    std::vector<std::string> nodes;
    std::string value;

    auto operator<=>(const ValueGroup&) const = default;
};

struct Difference {
    Aspect aspect = Aspect::card;
    std::vector<std::string> devices;     // by their commonest names
    std::optional<std::string> usual;     // what more than half have; of a speed, what at least half reach
    std::vector<ValueGroup> value_groups; // one minority; without a majority all groups, the largest first
    std::string model;                    // of a card that few have
};

struct Group {
    std::string hardware;
    std::string machine;
    std::vector<std::string> nodes;
    std::vector<std::string> alike; // the nodes that are in no difference
    std::vector<Difference> differences;
    bool may_lack_cards = false;
};

struct Comparison {
    std::vector<Group> groups;
    std::vector<LostNode> lost;
};

Comparison compare_fleet(const Fleet& fleet);

} // namespace rdmaname
