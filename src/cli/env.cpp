#include "cli/job_request.h"
#include "report/env_report.h"
#include "report/terminal.h"
#include "system/log.h"

namespace rdmaname {
namespace {

Exit run_env(const Invocation& invocation) {
    auto [selection, environment, faults, saw_every_device] = requested_job(invocation);
    append(environment.warnings, faults);
    for (const auto& warning : environment.warnings)
        log(Priority::warning, warning);
    print(invocation.has("json") ? environment_json(environment, selection) : export_lines(environment));
    if (!selection.chosen.empty())
        return invocation.has("strict") && !environment.warnings.empty() ? Exit::errors_found : Exit::fine;
    log(Priority::error, selection.why_empty);
    return Exit::errors_found;
}

} // namespace

Verb env_verb() {
    return {"env",
            "[NAME-GLOB[:PORT]...]",
            "Print the export lines that make jobs use the fabric's devices",
            {for_option, gpu_option, rank_option, json_option, strict_option},
            run_env};
}

} // namespace rdmaname
