#include "cli/verb.h"
#include "fleet/report.h"
#include "report/terminal.h"
#include "system/failure.h"

namespace rdmaname {
namespace {

Exit run_compare(const Invocation& invocation) {
    if (invocation.operands.empty() && isatty(STDIN_FILENO) != 0)
        throw UsageError{
            "compare needs the output of 'rdmaname list --json' on many nodes: files, a directory or a pipe."};
    Collection collection;
    for (const auto& path : invocation.operands.empty() ? std::vector<std::string>{"-"} : invocation.operands)
        collection.add_path(path);
    const Fleet fleet = std::move(collection).finish();
    if (fleet.nodes.empty())
        throw Failure{
            "there is no output of 'rdmaname list --json' to compare" +
            (fleet.lost.empty() ? "" : "; " + printable(fleet.lost.front().name + ": " + fleet.lost.front().why))};

    const Comparison comparison = compare_fleet(fleet);
    print(invocation.has("json") ? comparison_json(comparison) : comparison_text(comparison));
    return invocation.exit_for(comparison_findings(comparison));
}

} // namespace

Verb compare_verb() {
    return {"compare",
            "[FILE|DIR...]",
            "Find the nodes that differ from their peers, from 'list --json' of each",
            {json_option, strict_option},
            run_compare};
}

} // namespace rdmaname
