#include "cli/operands.h"
#include "engine/audit.h"
#include "ibverbs/usability.h"
#include "report/terminal.h"
#include "report/verdict_report.h"

namespace rdmaname {

namespace {

Exit run_verify(const Invocation& invocation) {
    const auto demanded = port_names(invocation);
    const PlanContext context = read_consistently(invocation.paths, invocation.kernel);

    Findings findings = audit(invocation.paths, context);
    append(findings, find_unusable(invocation.paths, context.plan.state, demanded));
    const Verdict verdict{context, std::move(findings)};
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
