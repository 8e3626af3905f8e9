#include "admin/apply.h"
#include "admin/unread_files.h"
#include "cli/operands.h"
#include "doctor/broken_settings.h"
#include "fleet/machine_types.h"
#include "fleet/report.h"
#include "monitor/steady_reading.h"
#include "report/plan_report.h"
#include "report/ranges.h"
#include "report/terminal.h"
#include "store/rule_directories.h"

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

// Plans as a fresh install on the listed machine would.
Inspection plan_for_listing(const Listing& listing, const RuleFiles& files) {
    Inspection context;
    context.rules = std::make_unique<const Rules>(parse_rules(files));
    context.host = listing.host_at_boot();
    context.plan = make_plan(*context.rules, context.host, &context.valid_record(), {}, context.now, Mode::apply);
    return context;
}

PlanReport report_on(const Invocation& invocation, const Inspection& context) {
    Findings findings = plan_findings(context);
    append(findings, find_unread_files(invocation.paths));
    for (const auto& path : invocation.values("rules"))
        append(findings, find_misnamed_files(path));
    PlanReport report = report_plan(context.plan, context.state_before(), findings, PlanReport::Stage::proposed);
    report.rules_changed = changes_rules(context);
    if (invocation.has("verbose"))
        explain_plan(report, context.plan, *context.rules, context.host);
    explain_if_no_devices(context.host);
    return report;
}

Exit plan_this_host(const Invocation& invocation, const RuleFiles& files) {
    const Paths& paths = invocation.paths;
    read_vpds_if_root(invocation);
    const Inspection context = read_consistently(paths, invocation.kernel,
                                                 {.mode = invocation.has("renumber") ? Mode::renumber : Mode::apply,
                                                  .readers = {read_bus_and_gpus, read_record},
                                                  .rule_files = files});
    PlanReport report = report_on(invocation, context);
    if (context.rules->errors.empty() && !context.inactive()) {
        auto next_boot = names_at_next_boot(paths, context);
        for (auto& planned : report.devices)
            planned.next_boot = next_boot[planned.device.index];
        append(report.findings, find_broken_settings(paths, own_variables(), context.plan));
    }
    print(invocation.has("json") ? format_json(plan_json(report)) : plan_text(report));
    return invocation.exit_for(report.findings);
}

struct TypeTable {
    std::string key; // machines of one type share a table, unless the rules name them otherwise
    std::vector<std::string> sources;
    std::string text;
};

void add_table(std::vector<TypeTable>& tables, const MachineType& type, const PlanReport& report,
               const std::vector<std::string>& sources) {
    std::string key = type.signature;
    for (const auto& planned : report.devices)
        key += planned.assigned + "\n";
    if (const auto same = std::ranges::find(tables, key, &TypeTable::key); same != tables.end())
        append(same->sources, sources);
    else
        tables.push_back({key, sources, plan_text(report)});
}

// The JSON describes the last machine, with the findings of all machines. Its member "machines" has the report of each.
Exit plan_other_hosts(const Invocation& invocation, const std::vector<std::string>& machines, const RuleFiles& files) {
    std::vector<TypeTable> tables;
    Json each = Json::array();
    Json json;
    Findings findings;
    Findings unread;
    for (const auto& path : machines) {
        const auto [types, lost] = read_machine_types({path});
        append(unread, tell_of_lost_nodes(lost));
        for (const auto& type : types) {
            const PlanReport report = report_on(invocation, plan_for_listing(type.listing, files));
            add_table(tables, type, report,
                      types.size() == 1 && type.nodes.size() == 1 ? std::vector{path} : type.nodes);
            json = plan_json(report);
            each.emplace_back(json).update({{"file", path}, {"nodes", type.nodes}});
            append(findings, report.findings);
        }
    }
    append(findings, unread);

    std::string text;
    for (const auto& [key, sources, table] : tables)
        text +=
            (text.empty() ? "" : "\n") +
            (tables.size() + sources.size() > 2 ? coloured(Colour::bold, printable(fold_names(sources)) + ":") + "\n"
                                                : "") +
            table;
    json["findings"] = findings_json(findings);
    if (each.size() > 1)
        json["machines"] = each;
    print(invocation.has("json") ? format_json(json) : text + format_findings(unread));
    return invocation.exit_for(findings);
}

Exit run_plan(const Invocation& invocation) {
    const auto machines = machine_paths(invocation);
    const RuleFiles files = chosen_rule_files(invocation);
    return machines.empty() ? plan_this_host(invocation, files) : plan_other_hosts(invocation, machines, files);
}

} // namespace

Verb plan_verb() {
    return {"plan",
            "[--machine PATH...]",
            "Show what apply would do",
            {{"machine", "PATH", "Plan for other hosts, from their 'list --json': a file, a directory or -"},
             {"rules", "PATH", "Add a rule file or a directory of them, replacing those of the same name"},
             {"renumber", nullptr, "Number the devices as a fresh install would"},
             {"verbose", nullptr, "Say why each rule did or did not match", 'v'},
             json_option,
             strict_option},
            run_plan};
}

} // namespace rdmaname
