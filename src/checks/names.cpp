// The findings of `verify`.

#include "checks/checks.h"

namespace rdmaname {

Remarks check_names(const Facts& facts) {
    Remarks remarks;
    for (const auto& finding : facts.naming)
        remarks.push_back(
            {.level = error_if(finding.severity == Severity::error),
             .code = finding.code,
             .device = finding.device,
             .saw = finding.message,
             .why = "Jobs pick devices by name, and count on the same names on every node and in every boot.",
             .fix = {finding.hint}});
    return remarks;
}

} // namespace rdmaname
