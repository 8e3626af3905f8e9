// The verdict as `verify`, `wait`, `accept` and `status` show it.
#pragma once

#include "store/json.h"
#include "verdict/verdict.h"

namespace rdmaname {

void print_verdict(const Verdict& verdict, bool as_json);
Json verdict_json(const Verdict& verdict);

} // namespace rdmaname
