#include "cli/preconditions.h"
#include "cli/verb.h"
#include "model/text.h"
#include "report/history_report.h"
#include "report/log.h"
#include "report/terminal.h"

namespace rdmaname {

namespace {

Exit run_history(const Invocation& invocation) {
    const View view = look(invocation.paths, {});
    const History history{invocation.paths, view.snapshot.machine};
    const auto boots = history.boots();
    print(invocation.has("json") ? history_json(boots) : history_text(boots));

    if (const std::size_t unread = history.lines() - boots.size(); unread > 0)
        log(Priority::warning, "left out " + count_of(unread, "line") + " of " + History::path(invocation.paths) +
                                   ": damaged, or from a newer release");
    if (history.lines() == 0 && !view.devices().empty())
        log(Priority::info, "no history yet: rdmaname.service writes it once names have settled");
    explain_if_no_devices(view.host);
    return Exit::fine;
}

} // namespace

Verb history_verb() {
    return {"history", "", "Show the names, changes and repairs of the last 100 boots", {json_option}, run_history};
}

} // namespace rdmaname
