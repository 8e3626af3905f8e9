#include "cli/verb.h"
#include "engine/audit.h"
#include "model/text.h"
#include "report/terminal.h"
#include "report/verdict_report.h"
#include "verbs/probe.h"

namespace rdmaname {

namespace {

// Commas separate too, so that the value of UCX_NET_DEVICES can be passed as it is.
std::vector<Trial> demanded_trials(const std::vector<std::string>& operands) {
    std::vector<Trial> trials;
    for (const auto& operand : operands)
        for (const auto item : split(operand, ',')) {
            const auto parts = split(item, ':');
            const auto port = parts.size() == 2 ? parse_number<unsigned>(parts.back()) : std::nullopt;
            if (parts.front().empty() || (parts.size() > 1 && !port))
                throw UsageError{quote(item) + " is not NAME or NAME:PORT."};
            trials.push_back({std::string{parts.front()}, port, Severity::error});
        }
    return trials;
}

Exit run_verify(const Invocation& invocation) {
    const auto demanded = demanded_trials(invocation.operands);
    const View view = look_steadily(invocation.paths, {});

    auto trials = trials_for(view.plan.state);
    for (const auto& trial : demanded)
        std::erase_if(trials, [&](const Trial& t) { return t.name == trial.name; });
    trials.insert(trials.end(), demanded.begin(), demanded.end());

    Findings findings = audit(invocation.paths, view);
    append(findings, probe(invocation.paths, trials));
    const Verdict verdict{view, std::move(findings)};
    print(invocation.has("json") ? verdict_json(verdict) : verdict_text(verdict));
    return invocation.exit_for(verdict.findings);
}

} // namespace

Verb verify_verb() {
    return {"verify",
            "[NAME[:PORT]...]",
            "Check the names against the rules, the record and libibverbs",
            {json_option, strict_option},
            run_verify};
}

} // namespace rdmaname
