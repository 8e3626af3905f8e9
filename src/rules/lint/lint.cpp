#include "rules/lint/lint.h"

namespace rdmaname {

Findings lint_rules(const Rules& rules) {
    Findings findings = rules.errors;
    append(findings, find_collisions(rules));
    append(findings, find_shadowed(rules));
    append(findings, find_other_starts(rules));
    for (const auto& rule : rules.lines) {
        if (rule.shipped)
            continue;
        if (const auto contradiction = find_contradiction(rule))
            findings.push_back(*contradiction);
        append(findings, find_troublesome_names(rule));
    }
    return findings;
}

} // namespace rdmaname
