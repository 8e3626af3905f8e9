#include "rules/lint/lint.h"

namespace rdmaname {

Findings lint_rules(const Rules& rules, const RuleFilter& reported) {
    Findings findings = rules.errors;
    append(findings, find_collisions(rules, reported));
    append(findings, find_shadowed(rules, reported));
    append(findings, find_other_starts(rules, reported));
    for (const auto& rule : rules.lines) {
        if (!reported(rule))
            continue;
        if (const auto contradiction = find_contradiction(rule))
            findings.push_back(*contradiction);
        append(findings, find_troublesome_names(rule));
    }
    return findings;
}

} // namespace rdmaname
