// What should be here and is not.
#pragma once

#include "model/listing.h"
#include "naming/slots.h"

namespace rdmaname {

struct Awaited {
    Findings missing;
    std::set<std::string> patterns; // the counts that are incomplete for it
    std::vector<PciFunction> functions;
    bool only_functions = true;
    std::vector<MissingDevice> absent{}; // those of the findings that are known by name or address
    Findings waived{};
    std::vector<Waiver> waivers{};  // those that are still needed, each as it now reads
    std::vector<Waiver> waivable{}; // what `accept --force` would add
};

// Marks the slots that are waived.
Awaited find_awaited(Layout& layout, const State& state, const Rules& rules, const Host& host);

} // namespace rdmaname
