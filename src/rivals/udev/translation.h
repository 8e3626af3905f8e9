// The renames of a udev rules file, as fixed names and our conditions.
#pragma once

#include "model/finding.h"
#include "rivals/udev/flow.h"

namespace rdmaname {

struct FixedName {
    std::string origin; // "file:line"
    std::string name;
    Ways ways;
};

struct Translated {
    std::vector<FixedName> names; // in the order in which they win
    std::vector<FixedName> kept;  // what a rule with one of rdma-core's policies leaves alone
    Findings findings;            // lines that are left out, and mistakes
};

Translated translate_udev_rules(const std::string& file, const std::vector<UdevLine>& lines);

} // namespace rdmaname
