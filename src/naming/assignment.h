// Which device gets which name.
#pragma once

#include "naming/state.h"
#include "rules/rule.h"

namespace rdmaname {

// For each device of the state, the line that matches it, or null.
using Matches = std::vector<const Rule*>;

Matches match_devices(const State& state, const Rules& rules, const Dmi& dmi);

// The name that a line without {n} and {pf} gives to a card.
std::optional<std::string> fixed_name(const Rule& rule, const Card& card);

// Makes the assignment of every device that has not settled afresh. Reservations are matched, but they end only when an
// assignment settles. Returns why some devices that a line matches got no name.
Findings assign_names(State& state, const Matches& matches, const Rules& rules, const Dmi& dmi);

} // namespace rdmaname
