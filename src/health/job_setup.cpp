#include "health/job_setup.h"

#include "engine/audit.h"
#include "engine/steady_reading.h"
#include "jobs/affinity.h"
#include "model/text.h"
#include "report/no_devices.h"
#include "verdict/names.h"

namespace rdmaname {
namespace {

Affinity own_devices(const Paths& paths, const JobRequest& request, const Listing& listing) {
    const auto selected = select_ports(listing, request.globs).names();
    if (request.gpu)
        return devices_of_gpu(listing, selected, *request.gpu);
    if (request.by_rank)
        return devices_of_rank(listing, selected, paths, {own_variables(), own_cpus()});
    return {selected};
}

// Whoever names the devices has no need of the others.
std::vector<std::string> faults_of(const PlanContext& context, const std::vector<std::string>& globs) {
    std::vector<std::string> faults;
    for (const auto& finding : errors_among(name_faults(context), {Code::missing}))
        if (globs.empty() || finding.device.empty() || std::ranges::any_of(globs, [&](const std::string& glob) {
                return glob_matches(glob.substr(0, glob.find(':')), finding.device);
            }))
            faults.push_back(finding.message);
    if (!context.inactive() && !names_final(context.plan))
        faults.emplace_back("the names are not final yet; see 'rdmaname wait'");
    return faults;
}

} // namespace

JobSetup set_up_job(const Paths& paths, const PlanContext& context, Adapters& adapters, const JobRequest& request) {
    JobSetup setup{.selection = {}, .faults = faults_of(context, request.globs)};
    // A line with an error may be the one that says which ports are meant.
    if (const Findings& errors = context.rules->errors; !errors.empty()) {
        setup.selection.why_empty = "the rules in force have an error: " + errors.front().str();
        return setup;
    }
    if (context.host.devices.empty()) {
        setup.selection.why_empty = why_no_devices(context.host);
        return setup;
    }

    Listing listing = adapters.list(context);
    setup.saw_every_device = listing.has_all_ports();
    const Affinity own = own_devices(paths, request, listing);
    // The states tell a second port without a cable from one that is needed.
    adapters.read_states(listing, own.devices);
    setup.saw_every_device = setup.saw_every_device && listing.has_all_ports();
    const Selection selection = select_ports(listing, request.globs);
    setup.selection = selection.narrowed_to(own.devices);
    if (setup.selection.chosen.empty() && !selection.chosen.empty())
        setup.selection.why_empty = "this rank has no port for jobs, since " +
                                    list_in_words({own.devices.begin(), own.devices.end()}) + " is down";
    setup.environment = environment_for(request.consumers, selection, setup.selection);
    if (!own.doubt.empty())
        setup.environment.warnings.push_back("all " + count_of(setup.selection.chosen.size(), "device") +
                                             " are kept: " + own.doubt);
    return setup;
}

JobSetup set_up_job(const Paths& paths, Kernel& kernel, Adapters& adapters, const JobRequest& request) {
    JobSetup setup;
    const PlanRequest reading{.for_job = true, .with_topology = request.gpu || request.by_rank};
    read_steadily(paths, kernel, reading, [&](const PlanContext& context) {
        setup = set_up_job(paths, context, adapters, request);
        return setup.saw_every_device && setup.faults.empty();
    });
    return setup;
}

} // namespace rdmaname
