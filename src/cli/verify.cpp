#include "cli/operands.h"
#include "health/examination.h"
#include "report/terminal.h"
#include "report/verdict_report.h"

namespace rdmaname {

namespace {

Exit run_verify(const Invocation& invocation) {
    SystemAdapters adapters{invocation.paths, invocation.ask_verbs};
    const auto [context, findings] =
        examine(invocation.paths, invocation.kernel, adapters, {port_names(invocation), invocation.has("fabric")});
    const Verdict verdict{context, findings};
    print(invocation.has("json") ? verdict_json(verdict) : verdict_text(verdict));
    return invocation.exit_for(findings);
}

} // namespace

Verb verify_verb() {
    return {"verify",
            "[NAME-GLOB[:PORT]...]",
            "Check the names against the rules, the record and libibverbs",
            {{"fabric", nullptr, "Also fail unless every port for jobs is active"}, json_option, strict_option},
            run_verify};
}

} // namespace rdmaname
