// What `expect` asks of a machine. Unlike a recorded card, this is known at the first boot.
#pragma once

#include "naming/slots.h"

namespace rdmaname {

// A slot for each absent card whose name the line tells, and else a shortfall.
void add_expected_slots(Layout& layout, const State& state, const Rules& rules, const Host& host);

} // namespace rdmaname
