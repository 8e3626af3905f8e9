#include "cli/preconditions.h"
#include "cli/verb.h"
#include "engine/audit.h"
#include "engine/books.h"
#include "engine/pass.h"
#include "report/env_file.h"
#include "report/log.h"
#include "report/terminal.h"
#include "report/verdict_report.h"
#include "system/failure.h"

namespace rdmaname {

namespace {

View accept_under_lock(const Paths& paths) {
    const Lock lock{paths};
    View view = run_pass(lock, paths, {}).view;
    if (view.dormant())
        throw Failure{"no rules are in force, so there is nothing to accept; see 'rdmaname verify'"};
    view.require_record(paths);
    if (!view.rules->errors.empty()) {
        log(Priority::error, "nothing is accepted while the rules in force have an error");
        return view;
    }

    // First, so that the warning about a damaged record is among those that are accepted.
    keep_books(lock, paths, view);
    store_state(lock, paths, view, accepted(view.plan, view.host, view.now));
    view = run_pass(lock, paths, {}).view;
    keep_books(lock, paths, view, Baseline::accepted);
    keep_env_file(lock, paths, view);
    if (books_are_closed(paths))
        log(Priority::warning, "after 'rdmaname reset' nothing is recorded until the next boot");
    return view;
}

Exit run_accept(const Invocation& invocation) {
    require_root("accept");
    const View view = accept_under_lock(invocation.paths);
    const Verdict verdict{view, audit(invocation.paths, view)};
    print(invocation.has("json") ? verdict_json(verdict) : verdict_text(verdict));
    if (!view.stored_state.value().record_problem.empty())
        throw Failure{"the baseline holds for this boot, but is not recorded: " + view.stored_state->record_problem};
    return invocation.exit_for(verdict.findings);
}

} // namespace

Verb accept_verb() {
    return {"accept",
            "",
            "Take the present hardware as the baseline; no name changes",
            {json_option, strict_option},
            run_accept};
}

} // namespace rdmaname
