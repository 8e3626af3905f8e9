#include "cli/operands.h"
#include "system/failure.h"
#include "system/log.h"

#include <cstdlib>

namespace rdmaname {
namespace {

Exit run_exec(const Invocation& invocation) {
    if (invocation.command.empty())
        throw UsageError{"exec needs a command after '--', as in 'rdmaname exec --rank -- ./app'."};
    JobSetup job = requested_job(invocation);
    const Selection& selection = job.selection;
    Environment& environment = job.environment;
    const auto refuse = [&](const std::string& why) {
        return Failure{why + "; " + quote(invocation.command.front()) + " is not run"};
    };
    if (!job.faults.empty())
        throw refuse(job.faults.front());
    if (job.is_without_fabric)
        environment = {.variables = {}, .warnings = {"no variable is set: " + selection.why_empty}};
    else if (selection.chosen.empty())
        throw Failure{selection.why_empty};
    if (!selection.unmatched.empty())
        throw refuse("no device matches " + quote(selection.unmatched.front()));

    append(environment.warnings, environment.replaced);
    for (const auto& warning : environment.warnings)
        log_warning(warning);
    for (const auto& [name, value] : environment.variables)
        if (setenv(name.c_str(), value.c_str(), 1) < 0)
            throw errno_failure(errno, "set", name);
    become_program(invocation.command);
}

} // namespace

Verb exec_verb() {
    return {.name = "exec",
            .operands = "[NAME-GLOB[:PORT]...] -- COMMAND [ARGUMENT...]",
            .summary = "Run a command with the variables that make it use the right devices",
            .options = {for_option, gpu_option, rank_option},
            .run = run_exec,
            .runs_command = true,
            .starts_jobs = true};
}

} // namespace rdmaname
