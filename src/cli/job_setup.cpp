#include "cli/job_setup.h"

#include "cli/operands.h"
#include "engine/list_devices.h"
#include "jobs/affinity.h"
#include "model/text.h"
#include "naming/verdict.h"
#include "report/no_devices.h"
#include "rules/syntax_error.h"

namespace rdmaname {
namespace {

std::vector<std::string> chosen_consumers(const Invocation& invocation) {
    std::vector<std::string> consumers;
    for (const auto& list : invocation.values("for"))
        for (const auto item : split(list, ',')) {
            std::string name = lower(item);
            std::erase_if(name, [](char c) { return c == ' ' || c == '-'; }); // "Open MPI"
            if (!contains(consumer_names(), name))
                throw UsageError{"unknown consumer " + quote(item) + ". " + suggest(name, consumer_names())};
            consumers.push_back(name);
        }
    return consumers.empty() ? default_consumers : consumers;
}

Affinity own_devices(const Invocation& invocation, const Listing& listing, const std::set<std::string>& selected) {
    if (const auto gpu = invocation.value("gpu"))
        return devices_of_gpu(listing, selected, *gpu);
    if (invocation.has("rank"))
        return devices_of_rank(listing, selected, invocation.paths, own_variables(), own_cpus());
    return {selected};
}

// Whoever names the devices has no need of the others.
std::vector<std::string> faults_of(const PlanContext& context, const std::vector<std::string>& globs) {
    std::vector<std::string> faults;
    for (const auto& finding : context.plan.awaited.missing)
        if (globs.empty() || finding.device.empty() || std::ranges::any_of(globs, [&](const std::string& glob) {
                return glob_matches(glob.substr(0, glob.find(':')), finding.device);
            }))
            faults.push_back(finding.message);
    if (!context.inactive() && !names_final(context.plan))
        faults.emplace_back("the names are not final yet; see 'rdmaname wait'");
    return faults;
}

} // namespace

JobSetup set_up_job(const Invocation& invocation) {
    const auto consumers = chosen_consumers(invocation);
    const auto globs = listed_operands(invocation);
    if (invocation.has("gpu") && invocation.has("rank"))
        throw UsageError{"give either --gpu or --rank."};
    const PlanContext context = read_consistently(invocation.paths, invocation.kernel,
                                                  {.with_topology = invocation.has("gpu") || invocation.has("rank")});

    JobSetup setup{.selection = {}, .faults = faults_of(context, globs)};
    // A line with an error may be the one that says which ports are meant.
    if (const Findings& errors = context.rules->errors; !errors.empty()) {
        setup.selection.why_empty = "the rules in force have an error: " + errors.front().str();
        return setup;
    }
    if (context.devices().empty()) {
        setup.selection.why_empty = why_no_devices(context.host);
        return setup;
    }

    Listing listing = list_port_links(invocation.paths, context);
    const Affinity own = own_devices(invocation, listing, select_ports(listing, globs).names());
    // The states tell a second port without a cable from one that is needed.
    add_details(invocation.paths, listing, Keys::skip, &own.devices);
    const Selection selection = select_ports(listing, globs);
    setup.selection = selection.narrowed_to(own.devices);
    if (setup.selection.chosen.empty() && !selection.chosen.empty())
        setup.selection.why_empty = "this rank has no port for jobs, since " +
                                    list_in_words({own.devices.begin(), own.devices.end()}) + " is down";
    setup.environment = environment_for(consumers, selection, setup.selection);
    if (!own.doubt.empty())
        setup.environment.warnings.push_back("all " + count_of(own.devices.size(), "device") +
                                             " are kept: " + own.doubt);
    return setup;
}

} // namespace rdmaname
