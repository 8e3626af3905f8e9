// What should be here and is not.
#pragma once

#include "naming/assignment.h"

namespace rdmaname {

struct Awaited {
    Findings missing;
    std::set<std::string> patterns; // the counts that are incomplete for it
    std::vector<PciFunction> functions;
    bool only_functions = true;
};

Awaited find_awaited(const State& state, const Matches& matches, const Rules& rules, const Host& host);

} // namespace rdmaname
