// The one function that decides names. It does no I/O.
#pragma once

#include "naming/awaited.h"
#include "naming/mode.h"
#include "naming/record.h"
#include "naming/renames.h"

namespace rdmaname {

struct Plan : Layout {
    State state;                 // to be stored before the renames
    std::vector<Rename> renames; // in a safe order
    Findings conflicts;          // devices that a line matches and that cannot be named
    Awaited awaited;

    // The name that it has after the renames.
    std::string target_of(const Device& device) const;
};

// `record` is null while its file system is not mounted, and empty if there is none. It is not looked at once the
// state has taken it in.
Plan make_plan(const Rules& rules, const Host& host, const Record* record, State state, Time now, Mode mode);

// The state once the plan's renames are made.
State after_renames(const Plan& plan);

// Whether Host::idle can matter to a plan. The walk over the PCI bus is not free.
bool needs_idle_functions(const State& state, const std::vector<Device>& devices);

} // namespace rdmaname
