// What a {gpu} line makes of the devices that reach it. The PCI tree gives the numbers, and the record wins over it.
#pragma once

#include "naming/slots.h"

namespace rdmaname {

// Adds each such line and its slots, and hands the cards that it does not keep on to the next line.
void follow_gpu_lines(Layout& layout, State& state, const Rules& rules, const Host& host);

} // namespace rdmaname
