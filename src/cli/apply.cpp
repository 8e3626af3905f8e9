#include "engine/apply.h"

#include "cli/preconditions.h"
#include "cli/verb.h"
#include "engine/audit.h"
#include "engine/books.h"
#include "engine/guard.h"
#include "report/env_file.h"
#include "report/log.h"
#include "report/plan_report.h"
#include "report/terminal.h"
#include "system/files.h"
#include "system/process.h"

namespace rdmaname {

namespace {

void reload_udev(const Paths& paths) {
    if (exists(paths.udev_run + "/control") && !run_program({"udevadm", "control", "--reload"}))
        log(Priority::warning, "'udevadm control --reload' failed; udev may go by its old rules for a few seconds");
}

Application apply_under_lock(const Invocation& invocation) {
    const Paths& paths = invocation.paths;
    const Lock lock{paths};
    // First, or an event could hand a device that we have just named to rdma-core's rule.
    if (renew_guard(lock, paths))
        reload_udev(paths);
    const bool renumber = invocation.has("renumber");
    Application application =
        apply_rules(lock, paths, renumber ? Mode::renumber : Mode::apply, invocation.has("force"));
    if (application.outcome == Application::Outcome::done) {
        keep_books(lock, paths, application.view, renumber ? Baseline::renumbered : Baseline::unchanged);
        keep_env_file(lock, paths, application.view);
        append(application.findings, record_findings(application.view));
    }
    return application;
}

Exit run_apply(const Invocation& invocation) {
    require_root("apply");
    require_rdma_support(invocation.paths);
    const Application application = apply_under_lock(invocation);

    const bool done = application.outcome == Application::Outcome::done;
    const PlanReport report = report_plan(application.plan, application.findings,
                                          done ? PlanReport::Stage::done : PlanReport::Stage::refused);
    print(invocation.has("json") ? plan_json(report) : plan_text(report));
    explain_if_no_devices(application.view.host);
    return application.outcome == Application::Outcome::in_use ? Exit::in_use : invocation.exit_for(report.findings);
}

} // namespace

Verb apply_verb() {
    return {"apply",
            "",
            "Put the rule files in force and rename the devices, all or nothing",
            {{"renumber", nullptr, "Number the devices as a fresh install would"},
             {"force", nullptr, "Rename devices that are in use too"},
             json_option,
             strict_option},
            run_apply};
}

} // namespace rdmaname
