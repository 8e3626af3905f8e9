// The one function that decides names. It does no I/O.
#pragma once

#include "naming/awaited.h"
#include "naming/mode.h"
#include "naming/record.h"
#include "naming/renames.h"

namespace rdmaname {

// Its matches point into the rules.
struct Plan : Matching {
    State state;                 // to be stored before the renames
    std::vector<Rename> renames; // in a safe order
    Findings conflicts;          // devices that a line matches and that cannot be named
    Awaited awaited;

    // "file:line", or empty for a device that is not ours. `d` is a position in state.devices.
    std::string rule_of(std::size_t d) const;
    // The name that it has after the renames.
    std::string target_of(std::size_t d) const;
};

// `record` is null while its file system is not mounted, and empty if there is none. It is not looked at once the
// state has taken it in.
Plan make_plan(const Rules& rules, const Host& host, const Record* record, State state, Time now, Mode mode);

// The state once the plan's renames are made.
State after_renames(const Plan& plan);

// Takes the present hardware as all there is to be. With `waive`, also where the rules ask for more.
State accepted(const Plan& plan, const Host& host, Time now, bool waive = false);

// Whether Host::idle can matter to a plan. The walk over the PCI bus is not free.
bool needs_idle_functions(const State& state, const std::vector<Device>& devices);

} // namespace rdmaname
