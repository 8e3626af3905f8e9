// Which line decides the name of which device.
#pragma once

#include "naming/gpu_line.h"

namespace rdmaname {

// For each device of the state, the line that matches it, or null.
using Matches = std::vector<const Rule*>;

struct Matching {
    Matches matches;
    std::vector<GpuLine> gpu_lines; // all whose conditions on the machine hold

    // Null for a line without {gpu}.
    const GpuLine* gpu_line(const Rule* rule) const;
    // The name that the device has from its {gpu} line. Null if it has no such line, or is refused a number.
    const std::string* gpu_name(std::size_t d, const State& state) const;
    // Whether the line has nothing to say on this machine.
    bool is_inert(const Rule& rule, const Machine& machine) const;
};

Matching match_devices(const State& state, const Rules& rules, const Host& host);

} // namespace rdmaname
