// What is left of remembered names when the rules are not the ones they were made under.
#pragma once

#include "naming/mode.h"
#include "naming/record.h"
#include "naming/state.h"

namespace rdmaname {

// Of the recorded cards that are now under another line, under none, or under one for the first time.
std::vector<FormerName> find_former_names(const Record& record, const Rules& rules, const Machine& machine);

// A reservation whose card would now follow a line of another name or start becomes provisional if the card is
// required, and is dropped if not.
void review_reservations(State& state, const Rules& rules, const Machine& machine);

// The same for settled devices too, which become open to a new assignment. With Mode::renumber, so do all whose numbers
// are not in doubt. Only an admin's command may do this.
void reopen(State& state, const Rules& rules, const Host& host, Mode mode);

// Gives each absent card with a provisional reservation the name that it would get if it were there, so that it is
// still missed, and the others are numbered around it.
void rename_absent_cards(State& state, const Rules& rules, const Host& host);

} // namespace rdmaname
