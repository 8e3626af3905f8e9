#include "cli/operands.h"
#include "report/verdict_report.h"

namespace rdmaname {
namespace {

Exit run_verify(const Invocation& invocation) {
    SystemAdapters adapters{invocation.paths, invocation.ask_verbs};
    const auto [context, findings] =
        examine(invocation.paths, invocation.kernel, adapters,
                {port_names(invocation), invocation.has("fabric"), !invocation.has("in-force")});
    print_verdict({context, findings}, invocation.has("json"));
    return invocation.exit_for(findings);
}

} // namespace

Verb verify_verb() {
    return {"verify",
            "[NAME-GLOB[:PORT]...]",
            "Check the names against the rules, the record and libibverbs",
            {fabric_option,
             {"in-force", nullptr, "Only warn of an error in a rule if it is not in force, or costs no name"},
             json_option,
             strict_option},
            run_verify};
}

} // namespace rdmaname
