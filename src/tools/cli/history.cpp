#include "cli/operands.h"
#include "model/text.h"
#include "report/history_report.h"
#include "report/ranges.h"
#include "report/terminal.h"
#include "system/machine.h"

namespace rdmaname {
namespace {

std::optional<std::size_t> wanted_boots(const Invocation& invocation) {
    const auto text = invocation.value("boots");
    const auto number = text ? parse_number<std::size_t>(*text) : std::nullopt;
    if (text && (!number || *number == 0 || *number > most_boots))
        throw UsageError{fmt::format("--boots needs a number from 1 to {}, and not {}.", most_boots, quote(*text))};
    return number;
}

std::string the_boot(const Boot& boot) {
    return "the boot of " + printable(boot.time);
}

// Warns of each name that changed without `apply`, each boot with repairs, and each boot that ended with an error.
Findings find_unstable_boots(const std::vector<Boot>& boots) {
    Findings findings;
    for (const auto& boot : boots) {
        for (const auto& [name, was] : boot.changes)
            findings.push_back({Code::name_changed, Severity::warning, name,
                                printable(was) + " became " + printable(name) + " in " + the_boot(boot),
                                "Give the device a rule, and follow each edit of the rules with 'rdmaname apply'."});
        if (boot.repairs > 0)
            findings.push_back({Code::repaired, Severity::warning, "",
                                "another program renamed a device in " + the_boot(boot) + ", which needed " +
                                    count_of(boot.repairs, "repair"),
                                "'rdmaname check' looks for other renamers."});
        if (const auto error = std::ranges::find(boot.findings, Severity::error, &Finding::severity);
            error != boot.findings.end())
            findings.push_back({error->code, Severity::warning, error->device,
                                the_boot(boot) + (boot.settled ? " ended with an error: " : " ended too early: ") +
                                    printable(error->message),
                                "'journalctl -u rdmaname' has the log of that boot."});
    }
    return findings;
}

// Fails each boot that is missing a name which matches the glob in another boot. It also fails if no boot has one.
Findings find_absent_names(const std::vector<Boot>& boots, const std::string& glob) {
    std::set<std::string> names;
    for (const auto& boot : boots)
        for (const auto& device : boot.seen.devices)
            if (glob_matches(glob, device.name))
                names.insert(device.name);
    if (names.empty())
        return {{Code::missing, Severity::error, "", "no boot had a device " + quote(glob),
                 "'rdmaname list' shows the devices, and 'rdmaname doctor' tells why there are none."}};

    Findings findings;
    for (const auto& boot : boots) {
        std::vector<std::string> absent;
        std::ranges::copy_if(names, std::back_inserter(absent), [&](const std::string& name) {
            return !contains(boot.seen.devices, name, &KnownDevice::name);
        });
        if (!absent.empty())
            findings.push_back({Code::missing, Severity::error, absent.front(),
                                the_boot(boot) + " had no " + printable(fold_names(absent)),
                                "'journalctl -u rdmaname' has the log of that boot."});
    }
    return findings;
}

// A history that is short, or that lacks this boot, proves less than it seems to.
Findings find_gaps(const Paths& paths, const Host& host, const std::vector<Boot>& boots,
                   std::optional<std::size_t> wanted) {
    Findings findings;
    if (wanted && boots.size() < *wanted)
        findings.push_back({Code::few_boots, Severity::warning, "",
                            fmt::format("the history has {} of {}", boots.size(), count_of(*wanted, "boot")),
                            "Reboot, and run 'sudo rdmaname wait' in each boot."});
    if (boots.empty() ? !host.devices.empty() : boots.back().boot_id() != boot_id(paths) || !boots.back().settled)
        findings.push_back({Code::few_boots, Severity::warning, "", "this boot is not in the history yet",
                            "rdmaname.service or 'sudo rdmaname wait' adds it once the names are final."});
    return findings;
}

Exit run_history(const Invocation& invocation) {
    const auto wanted = wanted_boots(invocation);
    const Inspection context =
        inspect(invocation.paths, read_and_plan(invocation.paths, invocation.kernel), Systemd::skip);
    const History history{invocation.paths, context.active_rules.machine};
    auto boots = history.boots(wanted.value_or(most_boots));
    const std::size_t unread = std::erase_if(boots, [](const Boot& boot) { return boot.id.empty(); });

    // The text already shows these under each boot, so repeat them only if they decide the exit status.
    Findings findings = invocation.has("strict") || invocation.has("json") ? find_unstable_boots(boots) : Findings{};
    append(findings, find_gaps(invocation.paths, context.host, boots, wanted));
    if (unread > 0)
        findings.push_back({Code::few_boots, Severity::warning, "",
                            "left out " + count_of(unread, "line") + " of " + History::path(invocation.paths) +
                                ": damaged, or from a newer release",
                            "They age out after 100 boots. 'rdmaname reset' deletes the history, and the record too."});
    for (const auto& glob : listed_operands(invocation))
        append(findings, find_absent_names(boots, glob));
    print(invocation.has("json") ? history_json(boots, findings) : history_text(boots, findings));
    explain_if_no_devices(context.host);
    return invocation.exit_for(findings);
}

} // namespace

Verb history_verb() {
    return {
        "history",
        "[NAME-GLOB...]",
        "Show whether the names have held over the last 100 boots",
        {{"boots", "N", "Look at the last N boots; with --strict, fail if there are fewer"},
         json_option,
         {"strict", nullptr, "Fail if a name changed without apply, or a boot had a repair or ended with an error"}},
        run_history};
}

} // namespace rdmaname
