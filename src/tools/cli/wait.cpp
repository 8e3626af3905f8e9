#include "cli/verb.h"
#include "monitor/waiting.h"
#include "report/verdict_report.h"

namespace rdmaname {
namespace {

Time parse_timeout(const std::optional<std::string>& text) {
    if (!text)
        return default_wait;
    const auto parts = split(*text, '.');
    const auto seconds = parse_number<std::uint32_t>(parts.front());
    const std::string fraction = parts.size() == 2 ? std::string{parts.back()} + "000" : "000";
    if (!seconds || parts.size() > 2 || !std::ranges::all_of(fraction, is_digit))
        throw UsageError{quote(*text) + " is not a number of seconds."};
    return std::chrono::seconds{*seconds} + Time{parse_number<unsigned>(fraction.substr(0, 3)).value_or(0)};
}

Exit run_wait(const Invocation& invocation) {
    const auto [context, findings] = wait_for_final_names(
        invocation.paths, invocation.kernel, parse_timeout(invocation.value("timeout")), invocation.is_root);
    if (invocation.has("json") || !findings.empty())
        print_verdict({context, findings}, invocation.has("json"));
    else
        explain_if_no_devices(context.host);
    return invocation.exit_for(findings);
}

} // namespace

Verb wait_verb() {
    return {"wait",
            "",
            "Return when the names are final; fail if a device is missing",
            {{"timeout", "S", "Give up after so many seconds (default 180)"}, json_option},
            run_wait};
}

} // namespace rdmaname
