// What should be here and is not.
#pragma once

#include "naming/demands.h"

namespace rdmaname {

struct Awaited {
    Findings missing;
    std::set<std::string> patterns; // the counts that are incomplete for it
    std::vector<PciFunction> functions;
    bool only_functions = true;
    std::vector<MissingDevice> absent{}; // those of the findings that are known by name or address
    Findings waived{};
    std::vector<Waiver> waivers{};  // that are in use
    std::vector<Waiver> waivable{}; // what `accept --force` would add
};

Awaited find_awaited(const State& state, const Matching& matching, const Rules& rules, const Host& host);

} // namespace rdmaname
