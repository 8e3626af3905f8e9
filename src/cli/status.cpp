#include "cli/verb.h"
#include "engine/list_devices.h"
#include "health/examination.h"
#include "report/status_report.h"
#include "report/terminal.h"
#include "store/unread_files.h"
#include "system/failure.h"
#include "system/log.h"

namespace rdmaname {

namespace {

// The verdict does not rest on the history, and is given without it.
std::optional<Boot> this_boot(const Paths& paths, const PlanContext& context) {
    try {
        const History history{paths, context.snapshot.machine};
        if (!history.recent().empty() && history.recent().back().id == context.boot(paths))
            return history.recent().back();
    } catch (const Failure& failure) {
        log(Priority::warning, failure.what());
    }
    return std::nullopt;
}

Exit run_status(const Invocation& invocation) {
    const Paths& paths = invocation.paths;
    SystemAdapters adapters{paths, invocation.ask_verbs};
    const auto [context, findings] =
        examine(paths, invocation.kernel, adapters, {.job_ports = invocation.has("fabric")});
    const Status status{{context, findings}, listing_of(context), this_boot(paths, context), find_unread_files(paths)};
    print(invocation.has("json") ? status_json(status) : status_text(status));
    return invocation.exit_for(findings);
}

} // namespace

Verb status_verb() {
    return {"status",
            "",
            "Show the verdict, the names, for how many boots they have held, and what to do next",
            {fabric_option, json_option, strict_option},
            run_status};
}

} // namespace rdmaname
