// Which devices are renamed now, given their assignments.
#pragma once

#include "naming/mode.h"
#include "naming/renames.h"
#include "naming/state.h"

namespace rdmaname {

// So many repairs of one device, each within the window of the last, mean another renamer. The window is longer than
// the minute at which vendors' monitors look.
constexpr unsigned most_repairs = 5;
constexpr Time repair_window = std::chrono::minutes{3};

struct Moves {
    std::vector<Rename> steps;
    Findings conflicts;
};

// Marks the devices that it moves as pending or blocked, and counts repairs.
Moves plan_moves(State& state, std::vector<std::string> taken_names, Mode mode, Time now);

} // namespace rdmaname
