// The findings of `verify`.

#include "doctor/checks/checks.h"

namespace rdmaname {

Findings check_names(const Facts& facts) {
    Findings findings = facts.naming;
    for (auto& finding : findings) {
        finding.why = "Jobs pick devices by name, and count on the same names on every node and in every boot.";
        // The reader has just done so.
        constexpr std::string_view again = "run 'rdmaname doctor'";
        if (const auto at = finding.fix.advice.find(again); at != std::string::npos)
            finding.fix.advice.replace(at, again.size(), "look for them in lspci, and for the cause in dmesg");
    }
    return findings;
}

} // namespace rdmaname
