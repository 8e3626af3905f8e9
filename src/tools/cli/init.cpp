#include "cli/operands.h"
#include "cli/shipped_rules.h"
#include "fleet/report.h"
#include "init/site_file.h"
#include "report/listing_file.h"
#include "report/terminal.h"
#include "store/json.h"
#include "system/log.h"

namespace rdmaname {
namespace {

Exit run_init(const Invocation& invocation) {
    MachineTypes fleet;
    if (const auto machines = machine_paths(invocation); !machines.empty())
        fleet = read_machine_types(machines, DrawnAddresses::ignore);
    else
        // The listing goes through its JSON, so that nothing counts here that `--machine` would not see.
        list_this_host(invocation, {.hardware = true}, [&](const Listing& listing) {
            if (!listing.devices.empty())
                fleet.types.push_back({"", read_listing(listing_json(listing)), {listing.host_name}});
        });
    if (fleet.types.empty())
        return Exit::errors_found;
    SiteFile file = write_site_file(fleet.types, built_in_rules(),
                                    invocation.has("keep-names") ? Pinning::present_names : Pinning::names_by_rules);
    append(file.findings, as_warnings(tell_of_lost_nodes(fleet.lost)));

    if (invocation.has("json")) {
        print(format_json(
            {{"version", document_version}, {"rules", file.text}, {"findings", findings_json(file.findings)}}));
    } else {
        print(file.text);
        for (const auto& finding : file.findings)
            log_warning(finding.str());
    }
    return invocation.exit_for(file.findings);
}

} // namespace

Verb init_verb() {
    return {"init",
            "[--machine PATH...]",
            "Print a rule file for this machine, or for a whole fleet",
            {{"machine", "PATH", "Write for other hosts, from their 'list --json': a file, a directory or -"},
             {"keep-names", nullptr, "Pin the names that the devices have now"},
             json_option,
             strict_option},
            run_init};
}

} // namespace rdmaname
