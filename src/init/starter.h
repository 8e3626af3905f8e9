#pragma once

#include "naming/plan.h"

namespace rdmaname {

enum class Pinning { names_by_rules, present_names };

struct Starter {
    std::string text;
    Findings findings; // warnings, which stand in the text too
};

// What `init` prints: rules that pin each required card to its address, or to its GPU. Devices that the plan names keep
// those names, and the others are offered one. With Pinning::present_names, each keeps the name that it has now.
Starter starter_rules(const Plan& plan, const Host& host, Pinning pinning = Pinning::names_by_rules);

} // namespace rdmaname
