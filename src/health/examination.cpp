#include "health/examination.h"

#include "engine/audit.h"
#include "engine/steady_reading.h"
#include "health/device_checks.h"
#include "jobs/selection.h"
#include "model/driver_table.h"
#include "model/text.h"

namespace rdmaname {
namespace {

// A glob that matches nothing stays as it is, and is then found not to exist.
std::vector<PortName> expand_globs(const PlanContext& context, Adapters& adapters, const std::vector<PortName>& asked) {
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
    std::vector<ProbeRequest> requests(checks.size());
    std::ranges::transform(checks, requests.begin(), &DeviceCheck::request);
    auto failures = adapters.probe(requests);
    for (std::size_t i = 0; i < checks.size(); i++)
        add_outcome(findings, checks[i], std::move(failures[i]));
}

bool names_job_ports(const Rule& rule) {
    const auto holds_for = [&](Link link) {
        Card card;
        card.link = link;
        return std::ranges::all_of(rule.conditions,
                                   [&](const Condition& c) { return c.key() != "link" || c.holds(card, {}); });
    };
    return rule.fabric || (holds_for(Link::infiniband) && !holds_for(Link::ethernet));
}

void add_lack_of_job_ports(Findings& findings, const PlanContext& context, const Listing& listing,
                           const Selection& selection) {
    if (has_lost_its_job_ports(context, listing))
        findings.push_back(
            {Code::port_down, Severity::error, "", "all ports for jobs are gone or waived",
             "Repair one. If this machine is meant to have none from now on, run 'rdmaname reset' and reboot."});
    else if (listing.has_fabric_line)
        findings.push_back(
            {Code::port_down, Severity::warning, "", selection.why_empty,
             "If this node should have such a device, see 'rdmaname plan -v', and add expect= to the line."});
}

// Returns the devices for jobs. None is asked again that has failed: it may take its time to do so.
std::set<std::string> add_job_ports(Findings& findings, const PlanContext& context, Adapters& adapters,
                                    const std::vector<DeviceCheck>& done) {
    Listing listing = adapters.list(context);
    Selection unread = select_ports(listing, {});
    auto names = unread.names();
    names.merge(unread.eswitches);
    for (const auto& finding : findings)
        if (finding.code == Code::unusable)
            names.erase(finding.device);
    adapters.read_states(listing, names, {});
    const Selection selection = select_ports(listing, {});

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
    if (selection.chosen.empty() && !has_code(findings, Code::missing))
        add_lack_of_job_ports(findings, context, listing, selection);
    return names;
}

} // namespace

bool has_lost_its_job_ports(const PlanContext& context, const Listing& listing) {
    const State& state = context.plan.state;
    const auto would_be_for_jobs = [&](const ListedDevice& listed) {
        return listed.on_fabric_line ||
               (!listing.has_fabric_line && is_fabric_link(listed.device.card, listed.device.card.link));
    };
    const auto is_waived = [&](const ListedDevice& listed) { return listed.waived && would_be_for_jobs(listed); };
    if (context.host.confined || std::ranges::any_of(listing.lent, would_be_for_jobs))
        return false;
    const auto link = context.valid_record().job_link;
    const auto had_them = [&](const Rule& rule) {
        return !rule.inert(context.host.machine) &&
               ((link && rule.fabric) ||
                (names_job_ports(rule) && contains(state.waivers, rule.name.pattern(), &Waiver::pattern)));
    };
    const auto is_written_off = [&](const PciFunction& f) {
        return f.is_hosts_infiniband() && contains(state.accepted_idle, f.pci);
    };
    return (link && link != Link::ethernet && !context.inactive()) ||
           std::ranges::any_of(context.rules->lines, had_them) ||
           std::ranges::any_of(context.host.idle, is_written_off) || std::ranges::any_of(listing.devices, is_waived);
}

void add_device_findings(Findings& findings, const PlanContext& context, Adapters& adapters, const Demands& demands) {
    const State& state = context.plan.state;
    auto asked = expand_globs(context, adapters, demands.devices);
    if (context.is_cut_off() && demands.devices.empty())
        for (const auto& device : context.host.devices)
            asked.push_back({device.name, std::nullopt});
    std::vector<DeviceCheck> checks;
    for (const auto& tracked : state.devices)
        if (const auto check = check_of(tracked, state);
            check && !contains(asked, tracked.device.name, &PortName::device))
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

Examination examine(const Paths& paths, Kernel& kernel, Adapters& adapters, const Demands& demands) {
    Findings findings;
    PlanContext context = read_steadily(paths, kernel, {}, [&](const PlanContext& read) {
        findings = audit(paths, kernel, read, error_if(demands.sound_drafts));
        add_device_findings(findings, read, adapters, demands);
        return gravest(findings) < Severity::error && !has_code(findings, Code::unusable) &&
               !has_code(findings, Code::port_down);
    });
    return {std::move(context), std::move(findings)};
}

} // namespace rdmaname
