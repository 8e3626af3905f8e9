#include "engine/audit.h"

#include "model/text.h"
#include "naming/verdict.h"
#include "store/rule_directories.h"

namespace rdmaname {

namespace {

Findings rule_findings(const Paths& paths, const View& view) {
    const RuleFiles& in_force = view.snapshot.files;
    const RuleFiles files = read_rule_files_or(paths, in_force);
    if (files == in_force && !view.snapshot.held)
        return view.rules->errors;

    const Rules on_disk = parse_rules(files);
    Findings findings = on_disk.errors;
    for (Finding error : view.rules->errors) {
        if (contains(on_disk.errors, error))
            continue;
        error.hint = "The file has changed since, but this version is in force: run 'rdmaname apply'.";
        findings.push_back(error);
    }
    if (!findings.empty() || on_disk.mean_the_same(*view.rules))
        return findings;

    const auto pending = [](const std::string& message, const std::string& hint) {
        return Findings{
            {"pending", Severity::warning, "", message, "'rdmaname plan' shows what would change. " + hint}};
    };
    if (view.snapshot.held)
        return pending("no rules are in force yet", "Run 'rdmaname apply', or reboot.");
    if (parse_rules({files.local, in_force.shipped}).mean_the_same(*view.rules))
        return pending("newer shipped rules are installed and not in force",
                       "Only 'rdmaname apply' puts them in force.");
    return pending("the rule files have changed since they were put in force", "Run 'rdmaname apply', or reboot.");
}

} // namespace

Findings record_findings(const View& view) {
    using Status = RecordFile::Status;
    Findings findings;
    const auto add = [&](const std::string& message, const std::string& hint) {
        findings.push_back({"record", Severity::warning, "", message, hint});
    };
    if (view.record && view.record->status == Status::damaged)
        add(view.record->path + " is damaged: " + view.record->problem,
            "rdmaname.service or 'rdmaname accept' sets it aside and writes a new one.");
    if (view.record && view.record->status == Status::newer)
        add(view.record->path + " is from a newer release (" + view.record->problem +
                ") and is neither used nor changed",
            "Upgrade rdmaname, or run 'rdmaname reset' and reboot.");
    if (view.stored_state && !view.stored_state->record_problem.empty())
        add(view.stored_state->record_problem,
            "The next boot may not know of this one's names. Mend the cause; the service tries again every minute.");
    return findings;
}

Findings audit(const Paths& paths, const View& view) {
    if (view.switched_off)
        return {{"disabled", Severity::warning, "", "renaming is switched off by rdmaname=0 on the kernel command line",
                 "Remove it there, and reboot."}};
    Findings findings = rule_findings(paths, view);
    if (!view.snapshot.held) {
        append(findings,
               judge_names(view.plan, *view.rules, view.host, view.valid_record(), view.boot(paths), view.now));
        append(findings, record_findings(view));
    }
    return findings;
}

} // namespace rdmaname
