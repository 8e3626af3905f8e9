// What is legal in a rule file and still unlikely to be meant. It needs no host.
#pragma once

#include "rules/rule.h"

#include <functional>

namespace rdmaname {

// Whether a line is to be reported on. The shipped ones are there to be overridden.
using RuleFilter = std::function<bool(const Rule&)>;

// The errors of the rules, and all of the below.
Findings lint_rules(const Rules& rules, const RuleFilter& reported);

std::optional<Finding> find_contradiction(const Rule& rule);
Findings find_shadowed(const Rules& rules, const RuleFilter& reported);
Findings find_collisions(const Rules& rules, const RuleFilter& reported);
Findings find_other_starts(const Rules& rules, const RuleFilter& reported);
Findings find_troublesome_names(const Rule& rule);

} // namespace rdmaname
