#include "cli/preconditions.h"
#include "cli/verb.h"
#include "engine/apply.h"
#include "engine/steady_reading.h"
#include "report/plan_report.h"
#include "report/terminal.h"
#include "store/listing_file.h"
#include "store/rule_directories.h"
#include "system/files.h"

namespace rdmaname {

namespace {

RuleFiles chosen_rule_files(const Invocation& invocation) {
    RuleFiles files = read_rule_files(invocation.paths);
    for (const auto& path : invocation.values("rules")) {
        const auto added = read_rule_path(path);
        files.local.insert(files.local.begin(), added.begin(), added.end());
    }
    return files;
}

// As a fresh install on that machine would.
PlanContext plan_for_listing(const std::string& machine_file, const RuleFiles& files) {
    PlanContext context;
    context.rules = std::make_unique<const Rules>(parse_rules(files));
    context.host = parse_listing(read_input(machine_file, largest_listing), machine_file).host();
    context.plan = make_plan(*context.rules, context.host, &context.valid_record(), {}, context.now, Mode::apply);
    return context;
}

Exit run_plan(const Invocation& invocation) {
    const auto machine = invocation.value("machine");
    const PlanRequest request{.mode = invocation.has("renumber") ? Mode::renumber : Mode::apply,
                              .rule_files = chosen_rule_files(invocation)};
    if (!machine)
        require_rdma_support(invocation.paths, invocation.kernel);
    const PlanContext context = machine ? plan_for_listing(*machine, *request.rule_files)
                                        : read_consistently(invocation.paths, invocation.kernel, request);

    PlanReport report = report_plan(context.plan, plan_findings(context), PlanReport::Stage::proposed);
    report.rules_changed = changes_rules(context);
    if (invocation.has("verbose"))
        explain_plan(report, context.plan, *context.rules, context.host);
    print(invocation.has("json") ? plan_json(report) : plan_text(report));
    explain_if_no_devices(context.host);
    return invocation.exit_for(report.findings);
}

} // namespace

Verb plan_verb() {
    return {"plan",
            "",
            "Show what apply would do",
            {{"machine", "FILE", "Plan for another host, from its 'list --json'; - is standard input"},
             {"rules", "PATH", "Add a rule file or a folder of them, replacing those of the same name"},
             {"renumber", nullptr, "Number the devices as a fresh install would"},
             {"verbose", nullptr, "Say why each line did or did not match", 'v'},
             json_option,
             strict_option},
            run_plan};
}

} // namespace rdmaname
