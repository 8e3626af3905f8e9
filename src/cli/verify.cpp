#include "cli/operands.h"
#include "engine/audit.h"
#include "report/terminal.h"
#include "report/verdict_report.h"
#include "verbs/probe.h"

namespace rdmaname {

namespace {

Exit run_verify(const Invocation& invocation) {
    const auto demanded = port_names(invocation);
    const View view = look_steadily(invocation.paths, {});

    auto trials = trials_for(view.plan.state);
    for (const auto& name : demanded)
        std::erase_if(trials, [&](const Trial& t) { return t.name == name.device; });
    for (const auto& name : demanded)
        trials.push_back({name.device, name.port, Severity::error});

    Findings findings = audit(invocation.paths, view);
    append(findings, probe(invocation.paths, trials));
    const Verdict verdict{view, std::move(findings)};
    print(invocation.has("json") ? verdict_json(verdict) : verdict_text(verdict));
    return invocation.exit_for(verdict.findings);
}

} // namespace

Verb verify_verb() {
    return {"verify",
            "[NAME[:PORT]...]",
            "Check the names against the rules, the record and libibverbs",
            {json_option, strict_option},
            run_verify};
}

} // namespace rdmaname
