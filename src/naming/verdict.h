// What is wrong with the names as they stand.
#pragma once

#include "naming/plan.h"

namespace rdmaname {

// `plan` is one made in Mode::name_new, which takes foreign renames as they are.
Findings check_plan(const Plan& plan, const Rules& rules, const Host& host, const Record& record,
                    const std::string& boot, Time now);

// Whether the required devices have settled, and none of them has a rename pending that can be made.
bool names_final(const Plan& plan);

} // namespace rdmaname
