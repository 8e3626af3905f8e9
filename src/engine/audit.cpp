#include "engine/audit.h"

#include "engine/rivals.h"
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

void name_suspects(const Paths& paths, Findings& findings) {
    const auto contested = [](const Finding& f) { return f.code == "contested"; };
    if (std::none_of(findings.begin(), findings.end(), contested))
        return;
    Findings unread;
    auto rivals = find_rivals(paths, unread);
    std::stable_partition(rivals.begin(), rivals.end(),
                          [](const Rival& r) { return r.finding.severity == Severity::error; });
    std::vector<std::string> suspects;
    suspects.reserve(rivals.size());
    for (const auto& rival : rivals)
        suspects.push_back(rival.where);
    for (auto& finding : findings)
        if (contested(finding)) {
            finding.message +=
                suspects.empty() ? "; no udev rule or unit here does that" : "; suspected: " + join(suspects, ", ");
            finding.hint += suspects.empty() ? "" : " 'rdmaname check' says how to remove it.";
        }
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
    if (view.record && view.record->status == Status::unreadable)
        add(view.record->problem,
            "Names do not settle without it. Mend the cause, or run 'rdmaname reset' and reboot.");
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
        name_suspects(paths, findings);
    }
    return findings;
}

} // namespace rdmaname
