// What the rules ask of a machine and it does not have. Unlike a recorded card, this is known at the first boot.
#pragma once

#include "model/listing.h"
#include "naming/matching.h"

namespace rdmaname {

struct Demand {
    const Rule* rule = nullptr;
    Finding finding; // its hint does not yet say how to do without
    // Any of these lifts it, and `accept --force` stores the first. None, if devices would be left without names.
    std::vector<std::string> lacks{};
    std::vector<MissingDevice> absent{};
    // Beside that of its line: the counts that are incomplete for it.
    std::set<std::string> patterns{};
};

using Demands = std::vector<Demand>;

// Those of `expect`, and of {gpu} lines.
Demands unmet_expects(const State& state, const Matching& matching, const Rules& rules, const Host& host);
Demands unmet_by_gpus(const State& state, const Matching& matching, const Host& host);

// "mlx5_ib3 (0104:00:00.0) is missing", and why if its PCI function is there.
std::string say_missing(const std::string& name, const Card& card, const Host& host);

} // namespace rdmaname
