#include "admin/examination.h"

#include "jobs/device_roles.h"
#include "model/text.h"
#include "ports/job_ports.h"
#include "ports/list_devices.h"
#include "ports/selection.h"
#include "renamers/search.h"
#include "system/sysfs.h"
#include "verdict/usability.h"
#include "verdict/verdict.h"

namespace rdmaname {
namespace {

// A glob that matches nothing stays as it is, and is then found not to exist.
std::vector<PortName> expand_globs(const Inspection& context, Adapters& adapters, const std::vector<PortName>& asked) {
    if (std::ranges::none_of(asked, has_wildcard, &PortName::device))
        return asked;
    const Listing listing = adapters.list(context);
    std::vector<PortName> names;
    for (const auto& [glob, port] : asked) {
        const auto matches = has_wildcard(glob) ? select_ports(listing, {glob}).devices() : std::vector<std::string>{};
        for (const auto& name : matches.empty() ? std::vector{glob} : matches)
            names.push_back({name, port});
    }
    return names;
}

void run_checks(Findings& findings, Adapters& adapters, const std::vector<DeviceCheck>& checks) {
    auto failures = adapters.probe(mapped(checks, &DeviceCheck::request));
    for (std::size_t i = 0; i < checks.size(); i++)
        add_outcome(findings, checks[i], std::move(failures[i]));
}

// The finding is an error wherever `exec` would refuse for a fault of the node. It is no such fault if all ports are in
// pods.
Finding no_job_port(const Listing& listing, const Selection& selection) {
    const auto is_for_jobs = [&](const ListedDevice& listed) { return is_meant_for_jobs(listing, listed); };
    if (!should_have_job_ports(listing) || listing.host.confined ||
        std::ranges::any_of(listing.in_other_netns, is_for_jobs))
        return {Code::port_down, Severity::warning, "", "no port was checked: " + selection.why_empty,
                "If this node should have a job port, see 'rdmaname doctor'."};
    return {Code::port_down, Severity::error, "", "no job port is left: " + selection.why_empty,
            "Run 'rdmaname doctor' to find the cause. If this machine is meant to have none, remove its adapters and "
            "the options 'fabric' and 'expect', then run 'rdmaname apply' and 'rdmaname accept'."};
}

// Returns the devices for jobs. A device that has failed is not asked again, since it may be slow to fail.
std::set<std::string> add_job_ports(Findings& findings, const Inspection& context, Adapters& adapters,
                                    const std::vector<DeviceCheck>& done) {
    Listing listing = adapters.list(context);
    Selection unread = select_job_ports(listing);
    auto names = unread.names();
    names.merge(unread.eswitches);
    for (const auto& finding : findings)
        if (finding.code == Code::unusable)
            names.erase(finding.device);
    adapters.read_states(listing, names, {});
    const Selection selection = select_job_ports(listing);

    names = selection.names();
    for (auto& finding : findings)
        if (finding.code == Code::unusable && names.contains(finding.device))
            finding.severity = Severity::error;
    std::vector<DeviceCheck> checks;
    for (const auto& listed : listing.devices)
        if (const std::string& name = listed.device.name;
            names.contains(name) && !listed.details.hung &&
            !contains(done, name, [](const DeviceCheck& c) { return c.request.name; }))
            checks.push_back({{name}});
    run_checks(findings, adapters, checks);
    append(findings, selection.ports_down);
    if (selection.chosen.empty() && !has_code(findings, Code::missing) && !has_code(findings, Code::unsettled))
        findings.push_back(no_job_port(listing, selection));
    return names;
}

// Adds to each finding `contested` the udev rules and units that may be renaming the device.
void name_suspects(const Paths& paths, Findings& findings) {
    if (!has_code(findings, Code::contested))
        return;
    Findings unread;
    auto renamers = find_renamers(paths, unread);
    std::stable_partition(renamers.begin(), renamers.end(),
                          [](const Renamer& r) { return r.finding.severity == Severity::error; });
    const auto suspects = mapped(renamers, &Renamer::where);
    for (auto& finding : findings)
        if (finding.code == Code::contested)
            finding.message += suspects.empty() ? "; no udev rule, unit, cron job or boot script that does so was found"
                                                : "; suspected: " + join(suspects, ", ");
}

bool still_has_its_devices(Kernel& kernel, const Host& host) {
    std::map<std::uint32_t, std::string> names;
    for (auto& device : host.devices.empty() ? std::vector<KernelDevice>{} : kernel.list())
        names.emplace(device.index, std::move(device.name));
    return std::ranges::all_of(host.devices, [&](const Device& device) { return names[device.index] == device.name; });
}

} // namespace

Listing SystemAdapters::list(const Inspection& context) {
    return list_for_jobs(paths_, context);
}

void SystemAdapters::read_states(Listing& listing, const std::set<std::string>& names,
                                 const std::set<std::string>& glanced) {
    add_details(paths_, listing, {.keys = Depth::Keys::to_first_full_member}, &names, glanced);
}

std::vector<std::optional<Finding>> SystemAdapters::probe(const std::vector<ProbeRequest>& requests) {
    std::vector<std::optional<Finding>> findings;
    for (const auto& result : rdmaname::probe(requests, ask_))
        findings.push_back(unusable(paths_, requests[findings.size()], result));
    return findings;
}

void add_device_findings(Findings& findings, const Inspection& context, Adapters& adapters, const Demands& demands) {
    const State& state = context.plan.state;
    auto asked = expand_globs(context, adapters, demands.devices);
    if (context.is_cut_off() && demands.devices.empty())
        for (const auto& device : context.host.devices)
            asked.push_back({device.name, std::nullopt});
    std::vector<DeviceCheck> checks;
    for (const auto& slot : state.slots)
        if (const auto check = check_of(slot); check && !contains(asked, slot.device.name, &PortName::device))
            checks.push_back(*check);
    for (const auto& [device, port] : asked)
        checks.push_back({{device, port}});
    run_checks(findings, adapters, checks);
    const auto for_jobs =
        demands.job_ports ? add_job_ports(findings, context, adapters, checks) : std::set<std::string>{};

    for (auto& finding : findings)
        if ((finding.code == Code::unusable ||
             (finding.code == Code::port_down && for_jobs.contains(finding.device))) &&
            !context.host.confined && !context.inactive() && !contains(asked, finding.device, &PortName::device))
            advise_waiving(finding);
}

Inspection read_steadily(const Paths& paths, Kernel& kernel, const PlanRequest& request,
                         const std::function<bool(const Inspection&)>& look, Systemd systemd) {
    // A look at hung firmware takes longer than the first limit, and so is not repeated.
    constexpr Time longest_looking = std::chrono::seconds{3};
    constexpr Time longest_in_all = std::chrono::seconds{15};
    // A device looks faulty just before the uevent that tells of its change.
    constexpr Time event_delay = std::chrono::milliseconds{50};
    const Time start = kernel.now();
    for (Time looking{0};;) {
        const auto events = count_uevents(paths);
        Inspection context = read_consistently(paths, kernel, request, systemd);
        const bool is_in_order = look(context);
        if (!is_in_order)
            kernel.sleep(event_delay);
        looking += kernel.now() - context.now;
        // A device that is being removed leaves the kernel's list seconds before its event.
        const bool had_events = count_uevents(paths) != events;
        const bool holds = (is_in_order && !had_events) ||
                           ((is_in_order || !had_events) && still_has_its_devices(kernel, context.host));
        if (holds || looking >= longest_looking || kernel.now() >= start + longest_in_all)
            return context;
    }
}

Examination examine(const Paths& paths, Kernel& kernel, Adapters& adapters, const Demands& demands) {
    Findings findings;
    Inspection context = read_steadily(paths, kernel, {}, [&](const Inspection& read) {
        findings = audit(paths, kernel, read, error_if(demands.sound_drafts));
        name_suspects(paths, findings);
        add_device_findings(findings, read, adapters, demands);
        return gravest(findings) < Severity::error && !has_code(findings, Code::unusable) &&
               !has_code(findings, Code::port_down);
    });
    return {std::move(context), std::move(findings)};
}

} // namespace rdmaname
