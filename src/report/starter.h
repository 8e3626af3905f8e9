#pragma once

#include "naming/plan.h"

namespace rdmaname {

struct Starter {
    std::string text;
    Findings findings; // warnings, which stand in the text too
};

// What `init` prints: rules that pin each required card to its address, or to its GPU. Devices that the plan names keep
// those names, and the others are offered one. With `keep_names`, each keeps the name that it has now.
Starter starter_rules(const Plan& plan, const Host& host, bool keep_names = false);

} // namespace rdmaname
