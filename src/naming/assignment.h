// Which device gets which name.
#pragma once

#include "naming/slots.h"

namespace rdmaname {

// Makes the assignment of every device that has not settled afresh. Reservations are matched, but they end only when an
// assignment settles. Returns why some devices that a line matches got no name.
Findings assign_names(State& state, const Layout& layout, const Rules& rules, const Machine& machine);

} // namespace rdmaname
