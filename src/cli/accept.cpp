#include "cli/preconditions.h"
#include "cli/verb.h"
#include "engine/audit.h"
#include "engine/reconcile.h"
#include "engine/recorder.h"
#include "report/terminal.h"
#include "report/verdict_report.h"
#include "system/failure.h"
#include "system/log.h"

namespace rdmaname {

namespace {

PlanContext accept_hardware(const Paths& paths, Kernel& kernel, bool waive) {
    // First, so that the warning about a damaged record is among those that are accepted.
    PlanContext before =
        rename_and_record(paths, kernel, [&](const Lock& lock) { return reconcile(lock, paths, kernel); }).value();
    if (before.inactive())
        throw Failure{"no rules are in force, so there is nothing to accept; see 'rdmaname verify'"};
    before.require_record(paths);
    if (!before.rules->errors.empty()) {
        log(Priority::error, "nothing is accepted while the rules in force have an error");
        return before;
    }

    if (record_was_reset(paths))
        log(Priority::warning, "after 'rdmaname reset' nothing is recorded until the next boot");
    const auto accept = [&](const Lock& lock) {
        PlanContext context = reconcile(lock, paths, kernel);
        store_state(lock, paths, context, accepted(context.plan, context.host, context.now, waive));
        return reconcile(lock, paths, kernel);
    };
    return rename_and_record(paths, kernel, accept, Forget::unmanaged_names).value();
}

Exit run_accept(const Invocation& invocation) {
    require_root("accept");
    const PlanContext context = accept_hardware(invocation.paths, invocation.kernel, invocation.has("force"));
    const Verdict verdict{context, audit(invocation.paths, context)};
    print(invocation.has("json") ? verdict_json(verdict) : verdict_text(verdict));
    if (!context.stored_state.value().record_problem.empty())
        throw Failure{"the baseline holds for this boot, but is not recorded: " + context.stored_state->record_problem};
    return invocation.exit_for(verdict.findings);
}

} // namespace

Verb accept_verb() {
    return {"accept",
            "",
            "Take the present hardware as the baseline; no name changes",
            {{"force", nullptr, "Also accept the absence of cards that the rules expect, until they return"},
             json_option,
             strict_option},
            run_accept};
}

} // namespace rdmaname
