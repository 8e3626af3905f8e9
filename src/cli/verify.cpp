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

Exit run_verify(const Invocation& invocation) {
    const auto demanded = port_names(invocation);
    const PlanContext context = read_consistently(invocation.paths, invocation.kernel);

    Findings findings = audit(invocation.paths, context);
    append(findings,
           find_unusable(invocation.paths, context.plan.state, expand_globs(invocation.paths, context, demanded)));
    const Verdict verdict{context, std::move(findings)};
    print(invocation.has("json") ? verdict_json(verdict) : verdict_text(verdict));
    return invocation.exit_for(verdict.findings);
}

} // namespace

Verb verify_verb() {
    return {"verify",
            "[NAME-GLOB[:PORT]...]",
            "Check the names against the rules, the record and libibverbs",
            {json_option, strict_option},
            run_verify};
}

} // namespace rdmaname
