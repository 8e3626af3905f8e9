// Which device gets which name.
#pragma once

#include "naming/matching.h"

namespace rdmaname {

// The name that a line without {n}, {pf} and {gpu} gives to a card.
std::optional<std::string> fixed_name(const Rule& rule, const Card& card);

// Makes the assignment of every device that has not settled afresh. Reservations are matched, but they end only when an
// assignment settles. Returns why some devices that a line matches got no name.
Findings assign_names(State& state, const Matching& matching, const Rules& rules, const Machine& machine);

} // namespace rdmaname
