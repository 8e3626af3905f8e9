// The laws of docs/architecture.md. They are the oracle: no name is worked out here.
#pragma once

#include "steps.h"

namespace rdmaname::exhaustive {

struct Breach {
    unsigned law = 0;
    std::string kind;    // the same for all breaches of one sort
    std::string subject; // the part or the finding

    std::string str() const {
        return "breaks law " + std::to_string(law) + ": " + kind + (subject.empty() ? "" : " (" + subject + ")");
    }
};

using Breaches = std::vector<Breach>;

// Those that speak of a state. The world is running.
Breaches check_state(const World& world);
// Those that speak of a command. `printed` is what take() gave.
Breaches check_step(const World& before, const Step& step, const World& after, const Findings& printed);

} // namespace rdmaname::exhaustive
