// What is wrong with the names as they stand.
#pragma once

#include "naming/plan.h"

namespace rdmaname {

// The parts of engine/audit.h. `plan` is one made in Mode::name_new, which takes foreign renames as they are.
Findings find_name_faults(const Plan& plan, const Host& host, Time now);
Findings compare_with_fresh_install(const Plan& plan, const Rules& rules, const Host& host, Time now);
// Of the devices that we leave alone.
Findings compare_with_last_boot(const Plan& plan, const Record& record, const std::string& boot);

// Whether the required devices have settled, and none of them has a rename pending that can be made.
bool names_final(const Plan& plan);

} // namespace rdmaname
