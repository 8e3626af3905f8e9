#include "cli/preconditions.h"
#include "cli/verb.h"
#include "model/text.h"
#include "report/history_report.h"
#include "report/terminal.h"
#include "system/log.h"

namespace rdmaname {

namespace {

Exit run_history(const Invocation& invocation) {
    const PlanContext context = read_and_plan(invocation.paths, invocation.kernel);
    const History history{invocation.paths, context.snapshot.machine};
    const auto boots = history.boots();
    print(invocation.has("json") ? history_json(boots) : history_text(boots));

    if (const std::size_t unread = history.lines() - boots.size(); unread > 0)
        log(Priority::warning, "left out " + count_of(unread, "line") + " of " + History::path(invocation.paths) +
                                   ": damaged, or from a newer release");
    if (history.lines() == 0 && !context.host.devices.empty())
        log(Priority::info, "no history yet: rdmaname.service writes it once names have settled");
    explain_if_no_devices(context.host);
    return Exit::fine;
}

} // namespace

Verb history_verb() {
    return {"history", "", "Show the names, changes and repairs of the last 100 boots", {json_option}, run_history};
}

} // namespace rdmaname
