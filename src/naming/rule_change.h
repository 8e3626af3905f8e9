// What is left of remembered names when the rules are not the ones they were made under.
#pragma once

#include "naming/state.h"
#include "rules/rule.h"

namespace rdmaname {

// Drops the reservations whose card would now follow a line of another name or start.
void review_reservations(State& state, const Rules& rules, const Machine& machine);

// The same for settled devices, which become open to a new assignment. Only an admin's command may do this.
void review_settled(State& state, const Rules& rules, const Host& host);

} // namespace rdmaname
