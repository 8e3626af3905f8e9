#include "admin/acceptance.h"
#include "cli/operands.h"
#include "report/verdict_report.h"
#include "system/failure.h"

namespace rdmaname {
namespace {

Exit run_accept(const Invocation& invocation) {
    const bool force = invocation.has("force");
    const AcceptRequest request{force ? Acceptance::waive : Acceptance::forget, port_names(invocation)};
    if (!force && !request.names.empty())
        throw UsageError{"a device can only be waived, with 'rdmaname accept --force NAME'."};
    require_root(invocation, "accept");

    SystemAdapters adapters{invocation.paths, invocation.ask_verbs};
    const std::string problem = accept_hardware(invocation.paths, invocation.kernel, adapters, request);
    // An admin who uses --force wants the node back in service, and must know if it would still be drained.
    const auto [context, findings] = examine(invocation.paths, invocation.kernel, adapters, {.job_ports = force});
    print_verdict({context, findings}, invocation.has("json"));
    if (!problem.empty())
        throw Failure{"the hardware is accepted for this boot, but that is not recorded: " + problem};
    return invocation.exit_for(findings);
}

} // namespace

Verb accept_verb() {
    return {"accept",
            "[NAME...]",
            "Accept hardware that has changed, or waive it with --force; no name changes",
            {{"force", nullptr, "Waive all that is missing, or each broken device NAME, until it works again"},
             json_option,
             strict_option},
            run_accept};
}

} // namespace rdmaname
