#include "cli/preconditions.h"
#include "cli/verb.h"
#include "report/starter.h"
#include "report/terminal.h"
#include "store/json.h"
#include "store/rule_directories.h"
#include "system/sysfs.h"

namespace rdmaname {

namespace {

Exit run_init(const Invocation& invocation) {
    const Paths& paths = invocation.paths;
    require_rdma_support(paths, invocation.kernel);
    const PlanContext context =
        read_consistently(paths, invocation.kernel, {.mode = Mode::apply, .rule_files = read_rule_files(paths)});
    explain_if_no_devices(context.host);
    if (context.devices().empty())
        return Exit::errors_found;
    const std::string text = starter_rules(context.plan, read_dmi(paths, {"product_name"}));
    print(invocation.has("json") ? format_json({{"version", document_version}, {"rules", text}}) : text);
    return Exit::fine;
}

} // namespace

Verb init_verb() {
    return {"init", "", "Print a rule file that pins the present hardware, to start from", {json_option}, run_init};
}

} // namespace rdmaname
