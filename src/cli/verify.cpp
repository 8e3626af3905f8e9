#include "cli/operands.h"
#include "engine/audit.h"
#include "engine/list_devices.h"
#include "ibverbs/usability.h"
#include "jobs/selection.h"
#include "report/terminal.h"
#include "report/verdict_report.h"

namespace rdmaname {

namespace {

// A glob that matches nothing stays as it is, and is then found not to exist.
std::vector<PortName> expand_globs(const Paths& paths, const PlanContext& context, const std::vector<PortName>& asked) {
    if (std::ranges::none_of(asked, has_wildcard, &PortName::device))
        return asked;
    const Listing listing = list_port_links(paths, context);
    std::vector<PortName> names;
    for (const auto& [glob, port] : asked) {
        const auto matches =
            has_wildcard(glob) ? select_ports(listing, {glob}).entries(false) : std::vector<std::string>{};
        for (const auto& name : matches.empty() ? std::vector{glob} : matches)
            names.push_back({name, port});
    }
    return names;
}

// A device that is unusable is not asked again: it may take its time to fail.
Findings job_ports_down(const Paths& paths, const PlanContext& context, const Findings& found) {
    Listing listing = list_port_links(paths, context);
    auto names = select_ports(listing, {}).names();
    for (const auto& finding : found)
        if (finding.code == Code::unusable && finding.severity == Severity::error)
            names.erase(finding.device);
    add_details(paths, listing, Keys::skip, &names);
    Selection selection = select_ports(listing, {});
    // No error, since one image often serves nodes that have no fabric. `expect` makes it one.
    if (listing.has_fabric_line && selection.chosen.empty() && !has_code(found, Code::missing))
        selection.ports_down.push_back(
            {Code::port_down, Severity::warning, "", selection.why_empty,
             "If this node should have such a device, see 'rdmaname plan -v', and add expect= to the line."});
    return selection.ports_down;
}

Exit run_verify(const Invocation& invocation) {
    const Paths& paths = invocation.paths;
    auto demanded = port_names(invocation);
    const PlanContext context = read_consistently(paths, invocation.kernel);
    if (context.is_cut_off() && demanded.empty())
        for (const auto& tracked : context.devices())
            demanded.push_back({tracked.device.name, std::nullopt});
    Findings findings = audit(paths, context);
    append(findings, find_unusable(paths, context.plan.state, expand_globs(paths, context, demanded)));
    if (invocation.has("fabric"))
        append(findings, job_ports_down(paths, context, findings));
    const Verdict verdict{context, std::move(findings)};
    print(invocation.has("json") ? verdict_json(verdict) : verdict_text(verdict));
    return invocation.exit_for(verdict.findings);
}

} // namespace

Verb verify_verb() {
    return {"verify",
            "[NAME-GLOB[:PORT]...]",
            "Check the names against the rules, the record and libibverbs",
            {{"fabric", nullptr, "Also fail unless every port for jobs is active"}, json_option, strict_option},
            run_verify};
}

} // namespace rdmaname
