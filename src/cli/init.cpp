#include "cli/preconditions.h"
#include "cli/verb.h"
#include "engine/steady_reading.h"
#include "init/starter.h"
#include "report/terminal.h"
#include "store/json.h"
#include "store/rule_directories.h"
#include "system/log.h"
#include "system/sysfs.h"

namespace rdmaname {

namespace {

Exit run_init(const Invocation& invocation) {
    const Paths& paths = invocation.paths;
    require_rdma_support(paths, invocation.kernel);
    PlanContext context = read_consistently(
        paths, invocation.kernel, {.mode = Mode::apply, .with_topology = true, .rule_files = read_rule_files(paths)});
    explain_if_no_devices(context.host);
    if (context.host.devices.empty())
        return Exit::errors_found;
    context.host.machine.dmi = read_dmi(paths, {"product_name", azure_dmi_field});
    const auto [text, findings] = starter_rules(
        context.plan, context.host, invocation.has("keep-names") ? Pinning::present_names : Pinning::names_by_rules);
    if (invocation.has("json")) {
        print(format_json({{"version", document_version}, {"rules", text}, {"findings", findings_json(findings)}}));
        return Exit::fine;
    }
    print(text);
    for (const auto& finding : findings)
        log(Priority::warning, finding.str());
    return Exit::fine;
}

} // namespace

Verb init_verb() {
    return {"init",
            "",
            "Print a rule file that pins the present hardware, to start from",
            {{"keep-names", nullptr, "Pin the names that the devices have now"}, json_option},
            run_init};
}

} // namespace rdmaname
