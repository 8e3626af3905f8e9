// How the names differ from the last boot's, or would if the record had not kept them.
#pragma once

#include "naming/plan.h"

#include <string>

namespace rdmaname {

Findings compare_with_last_boot(const Plan& plan, const Record& record, const std::string& boot);

} // namespace rdmaname
