// What earlier releases stored, in today's terms. The planner knows nothing of them.
#pragma once

#include "naming/state.h"
#include "system/paths.h"

namespace rdmaname {

// Release 0.2.0 knew a waiver by its pattern and a `lack`: an address, or a count such as "7 devices". The lack is
// still written, since that release takes a record without it for damaged.
Waiver waiver_from_lack(const std::string& pattern, const std::string& lack);
std::string lack_of(const Waiver& waiver);

// Goes up with each release that names devices which the one before left unnamed.
constexpr unsigned planner_revision = 2;

// For a state of an earlier revision.
void upgrade_state(State& state, unsigned revision, const Paths& paths);

} // namespace rdmaname
