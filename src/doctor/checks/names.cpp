// The findings of `verify`.

#include "doctor/checks/checks.h"

namespace rdmaname {

Findings check_names(const Facts& facts) {
    Findings findings = facts.naming;
    for (auto& finding : findings)
        finding.why = "Jobs pick devices by name, and count on the same names on every node and in every boot.";
    return findings;
}

} // namespace rdmaname
