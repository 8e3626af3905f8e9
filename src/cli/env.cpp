#include "cli/operands.h"
#include "engine/list_devices.h"
#include "jobs/consumers.h"
#include "model/text.h"
#include "naming/verdict.h"
#include "report/env_report.h"
#include "report/no_devices.h"
#include "report/terminal.h"
#include "rules/syntax_error.h"
#include "system/log.h"

namespace rdmaname {

namespace {

std::vector<std::string> chosen_consumers(const Invocation& invocation) {
    std::vector<std::string> consumers;
    for (const auto& list : invocation.values("for"))
        for (const auto item : split(list, ',')) {
            std::string name = lower(item);
            std::erase_if(name, [](char c) { return c == ' ' || c == '-'; }); // "Open MPI"
            if (!contains(consumer_names(), name))
                throw UsageError{"unknown consumer " + quote(item) + ". " + suggest(name, consumer_names())};
            consumers.push_back(name);
        }
    return consumers.empty() ? default_consumers : consumers;
}

// A line with an error may be the one that says which ports are meant.
Selection choose_ports(const Invocation& invocation, const PlanContext& context) {
    Selection none;
    if (const Findings& errors = context.rules->errors; !errors.empty())
        none.why_empty = "the rules in force have an error: " + errors.front().str();
    else if (context.devices().empty())
        none.why_empty = why_no_devices(context.host);
    else
        return select_ports(list_devices(invocation.paths, context, Keys::skip), listed_operands(invocation));
    return none;
}

Exit run_env(const Invocation& invocation) {
    const auto consumers = chosen_consumers(invocation);
    const PlanContext context = read_consistently(invocation.paths, invocation.kernel);
    const Selection selection = choose_ports(invocation, context);

    Environment environment = environment_for(consumers, selection);
    if (!context.inactive() && !names_final(context.plan))
        environment.warnings.emplace_back("the names are not final yet; see 'rdmaname wait'");
    for (const auto& finding : context.plan.awaited.missing)
        environment.warnings.push_back(finding.message);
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
            {{"for", "LIST", "ucx, nccl, openmpi, libfabric, mvapich2, nvshmem (default ucx,nccl)"},
             json_option,
             strict_option},
            run_env};
}

} // namespace rdmaname
