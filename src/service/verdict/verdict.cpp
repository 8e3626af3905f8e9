#include "verdict/verdict.h"

#include "model/text.h"
#include "monitor/altnames.h"
#include "store/rule_directories.h"
#include "verdict/changes.h"
#include "verdict/missing.h"
#include "verdict/names.h"

namespace rdmaname {
namespace {

Finding pending_rules(const Inspection& context, const RuleFiles& on_disk) {
    const auto pending = [](const std::string& message, const std::string& hint) {
        return Finding{Code::pending, Severity::warning, "", message,
                       "'rdmaname plan' shows what would change. " + hint};
    };
    if (context.active_rules.held)
        return pending("no rules are in force yet", "Run 'rdmaname apply', or reboot.");
    if (parse_rules({on_disk.local, context.active_rules.files.shipped})
            .mean_the_same(parse_rules(context.active_rules.files)))
        return pending("newer shipped rules are installed and not in force",
                       "Only 'rdmaname apply' puts them in force.");
    return pending("the rule files have changed since they were put in force", "Run 'rdmaname apply', or reboot.");
}

// Reports how the rule files on disk differ from the active rules. `findings` has the errors of those.
void compare_with_files(const Paths& paths, const Inspection& context, Severity of_drafts, Findings& findings) {
    const RuleFiles& in_force = context.active_rules.files;
    const RuleFiles files = read_rule_files(paths, &in_force);
    for (auto& finding : findings)
        if (finding.code == Code::rules)
            finding.severity = std::max(finding.severity, of_drafts);
    const auto is_among = [](const Findings& list, const Finding& f) {
        return contains(list, f.message, &Finding::message);
    };
    if (files == in_force && !context.active_rules.held)
        return;

    const Rules on_disk = parse_rules(files);
    for (auto& finding : findings)
        if (finding.code == Code::rules && !is_among(on_disk.errors, finding))
            finding.fix.advice = "The file has changed since, but this version is in force: run 'rdmaname apply'.";
    Findings news = filtered(on_disk.errors, [&](const Finding& f) { return !is_among(findings, f); });
    for (auto& finding : news)
        finding.severity = of_drafts;
    if (on_disk.errors.empty() && context.rules->errors.empty() && !on_disk.mean_the_same(parse_rules(in_force)))
        news.push_back(pending_rules(context, files));
    findings.insert(findings.begin(), news.begin(), news.end());
}

// "mlx5_ib3, mlx5_ib4", of the findings that pass the test.
std::string devices_of(const Findings& findings, const auto& test) {
    constexpr std::size_t most_devices = 4;
    std::vector<std::string> devices;
    for (const auto& finding : findings)
        if (test(finding) && !finding.device.empty() && devices.size() <= most_devices)
            devices.push_back(devices.size() < most_devices ? printable(finding.device) : "...");
    return join(devices, ", ");
}

// "missing (mlx5_ib3), order". The devices of the code `told` have been listed before.
std::string codes_and_devices(const Findings& findings, Code told) {
    std::set<Code> seen;
    std::vector<std::string> codes;
    for (const auto& finding : findings)
        if (const Code code = finding.code; seen.insert(code).second) {
            const std::string devices = devices_of(findings, [&](const Finding& f) { return f.code == code; });
            codes.push_back(to_string(code) + (devices.empty() || code == told ? "" : " (" + devices + ")"));
        }
    return join(codes, ", ");
}

// The summary leads with the cause, and not with `unsettled`, which is its effect. It ends with all codes.
std::string summary_of_faults(const Findings& findings, const std::string& counts) {
    const auto is_cause = [](const Finding& f) { return f.code != Code::unsettled && f.severity == Severity::error; };
    const auto cause = std::ranges::find_if(findings, is_cause);
    const Finding& first = cause == findings.end() ? findings.front() : *cause;
    // A missing card and the count that it leaves short are one fault.
    const auto is_alike = [&](const Finding& f) {
        return &f != &first && f.code == first.code && f.device.empty() == first.device.empty();
    };
    const auto more = std::ranges::count_if(findings, is_alike);
    const std::string others = devices_of(findings, is_alike);
    return (first.code == Code::rules ? "a rule file has an error: " : "") + printable(first.message) +
           (more > 0 ? fmt::format(" (and {} more{})", more, others.empty() ? "" : ": " + others) : "") + "; " +
           counts + "; " + codes_and_devices(findings, others.empty() ? Code::none : first.code);
}

} // namespace

Findings record_findings(const Inspection& context) {
    Findings findings;
    const auto add = [&](const std::string& message, const std::string& hint) {
        findings.push_back({Code::record, Severity::warning, "", message, hint});
    };
    if (context.record && context.record->status == RecordFile::Status::damaged)
        add(context.record->path + " is damaged: " + context.record->problem,
            "rdmaname.service or 'rdmaname accept' sets it aside and writes a new one.");
    if (context.record && context.record->status == RecordFile::Status::newer)
        add(context.record->path + " is from a newer release (" + context.record->problem +
                ") and is neither used nor changed",
            "Upgrade rdmaname, or run 'rdmaname reset' and reboot.");
    if (context.record && context.record->status == RecordFile::Status::unreadable)
        add(context.record->problem,
            "Names do not become final without it. Fix the cause, or run 'rdmaname reset' and reboot.");
    if (context.stored_state && !context.stored_state->record_problem.empty())
        add(context.stored_state->record_problem,
            "The next boot may not know of this one's names. Fix the cause; the service tries again every minute.");
    return findings;
}

Findings name_faults(const Inspection& context) {
    if (context.switched_off)
        return {{Code::disabled, Severity::warning, "",
                 "renaming is switched off by rdmaname=0 on the kernel command line", "Remove it there, and reboot."}};
    Findings findings = context.can_do_without_rules() ? as_warnings(context.rules->errors) : context.rules->errors;
    if (!context.inactive())
        append(findings, find_name_faults(context.plan, context.host, context.now));
    if (context.is_settled()) {
        const auto [observation, baseline, last_boot] = gather_evidence(context);
        append(findings, tell_what_is_gone(baseline, observation, context.plan, context.host));
    }
    return findings;
}

Findings name_findings(const Inspection& context) {
    Findings findings = name_faults(context);
    if (context.inactive())
        return findings;
    append(findings, compare_with_fresh_install(context.plan, *context.rules, context.host, context.now));
    append(findings, find_names_without_rule(context.plan));
    if (context.plan.state.settling.done()) {
        const auto [observation, baseline, last_boot] = gather_evidence(context);
        append(findings, tell_name_changes(baseline, last_boot, observation));
    }
    return findings;
}

Findings audit(const Paths& paths, Kernel& kernel, const Inspection& context, Severity of_drafts) {
    Findings findings = name_findings(context);
    // A container's own rule files are not those of the host.
    if (!context.host.confined && !context.switched_off)
        compare_with_files(paths, context, of_drafts, findings);
    if (!context.inactive()) {
        append(findings, record_findings(context));
        append(findings, context.host.confined ? Findings{} : altname_findings(paths, kernel));
    }
    return findings;
}

Findings errors_among(Findings findings, std::initializer_list<Code> codes) {
    std::erase_if(findings,
                  [&](const Finding& f) { return f.severity != Severity::error || !contains(codes, f.code); });
    return findings;
}

Verdict::Verdict(const Inspection& context, Findings found)
    : findings{std::move(found)}, devices{context.plan.state.count(Presence::listed)},
      in_other_netns{context.plan.state.count(Presence::in_other_netns)},
      settled{context.is_settled() || context.is_cut_off()}, repairs{context.plan.state.repairs},
      stable_boots{context.stable_boots}, why_no_devices{devices == 0 ? rdmaname::why_no_devices(context.host) : ""} {
    std::stable_partition(findings.begin(), findings.end(),
                          [](const Finding& f) { return f.severity == Severity::error; });
    if (!context.is_cut_off())
        named = std::ranges::count_if(context.listed(), &Slot::has_assigned_name);
}

std::string Verdict::word() const {
    return verdict_word(findings);
}

std::string Verdict::summary() const {
    std::string line = devices == 0 ? why_no_devices
                                    : count_of(devices, "device") + (named ? fmt::format(", {} named by rules", *named)
                                                                           : " given to this container");
    if (in_other_netns > 0)
        line += fmt::format(", {} in another network namespace", in_other_netns);
    if (repairs > 0)
        line += ", " + count_of(repairs, "repair") + " in this boot";
    return word() + ": " + (findings.empty() ? line : summary_of_faults(findings, line));
}

} // namespace rdmaname
