#include "jobs/job_setup.h"

#include "admin/examination.h"
#include "jobs/port_names.h"
#include "model/text.h"
#include "monitor/steady_reading.h"
#include "ports/job_ports.h"
#include "store/json.h"
#include "verdict/missing.h"
#include "verdict/names.h"
#include "verdict/verdict.h"

namespace rdmaname {
namespace {

Affinity own_devices(const Paths& paths, const JobRequest& request, const Listing& listing,
                     const std::set<std::string>& selected) {
    if (request.gpu)
        return devices_of_gpu(listing, selected, *request.gpu);
    if (request.by_rank)
        return devices_of_rank(listing, selected, paths, {request.variables, own_cpus()});
    return {selected};
}

void keep_all(JobSetup& setup, const std::string& doubt) {
    if (setup.selection.chosen.size() > 1)
        setup.environment.warnings.push_back("all " + count_of(setup.selection.chosen.size(), "device") +
                                             " are kept: " + doubt);
}

bool has_a_live_port(const Listing& listing, const Selection& selection) {
    return std::ranges::any_of(listing.devices, [&](const ListedDevice& listed) {
        const Selection::Item* item = selection.find(listed.name());
        return item && !listed.details.hung && std::ranges::any_of(listed.details.ports, [&](const Port& port) {
                   return contains(item->ports, port.number) && (!port.has_state() || port.active());
               });
    });
}

// Adds the GPU maps for engines that start their own workers.
void add_maps(JobSetup& setup, const Paths& paths, const JobRequest& request, const Listing& listing) {
    const bool for_vllm = contains(request.consumers, vllm_consumer);
    if (setup.selection.chosen.empty() || !(for_vllm || request.wants_gpu_map))
        return;
    RankGpus gpus;
    if (request.wants_gpu_map)
        gpus = visible_gpus(paths, request.variables, listing.host.topology.gpus);
    else
        gpus.gpus = mapped(listing.host.topology.gpus, &PciEndpoint::pci);
    if (std::string doubt = why_not_one_network(listing, setup.selection); !doubt.empty())
        gpus = {.doubt = std::move(doubt)};
    setup.gpu_map = devices_by_gpu(listing, setup.selection.names(), gpus);
    if (!setup.gpu_map.warning.empty())
        setup.environment.warnings.push_back(setup.gpu_map.warning);

    const std::string doubt =
        for_vllm ? add_vllm_map(setup.environment, listing, setup.selection, setup.gpu_map, request.variables)
                 : setup.gpu_map.doubt;
    if (doubt.empty())
        return;
    if (auto consumers = request.consumers; for_vllm) {
        consumers.emplace_back("ucx");
        setup.environment = environment_for(consumers, setup.selection, setup.selection, request.variables);
    }
    keep_all(setup, doubt);
}

// If the user has named devices, only the faults of those devices count.
std::vector<std::string> faults_of(const Inspection& context, const std::vector<std::string>& globs) {
    std::vector<std::string> faults;
    for (const auto& finding : errors_among(name_faults(context), {Code::missing}))
        if (globs.empty() || finding.device.empty() || std::ranges::any_of(globs, [&](const std::string& glob) {
                return glob_matches(PortGlob{glob}.device, finding.device);
            }))
            faults.push_back(finding.message);
    if (!context.inactive() && !names_final(context.plan, context.host))
        faults.emplace_back("the names are not final yet; see 'rdmaname wait'");
    return faults;
}

} // namespace

JobSetup set_up_job(const Paths& paths, const Inspection& context, Adapters& adapters, const JobRequest& request) {
    JobSetup setup{.selection = {}, .faults = faults_of(context, request.globs)};
    // A rule with an error may be the one that says which ports are meant.
    const Findings& errors = context.rules->errors;
    const std::string rule_error = errors.empty() ? "" : "the rules in force have an error: " + errors.front().str();
    if (!errors.empty() && !context.can_do_without_rules()) {
        setup.selection.why_empty = rule_error;
        return setup;
    }
    Listing listing = adapters.list(context);
    setup.saw_every_device = listing.has_all_ports();
    const Selection unread = select_ports(listing, request.globs);
    setup.is_without_fabric = request.globs.empty() && unread.chosen.empty() && !should_have_job_ports(listing);
    if (context.host.devices.empty()) {
        setup.selection.why_empty = why_no_devices(context.host);
        return setup;
    }

    Affinity own = own_devices(paths, request, listing, unread.names());
    // The states tell a second port without a cable from one that is needed, and which networks the ports are in.
    const bool compares_networks =
        request.by_rank && std::ranges::any_of(listing.devices, [&](const ListedDevice& l) {
            return l.device.card.link == Link::infiniband && own.devices.contains(l.device.name);
        });
    adapters.read_states(listing, own.devices, compares_networks ? unread.names() : std::set<std::string>{});
    setup.saw_every_device = setup.saw_every_device && listing.has_all_ports();
    const Selection selection = select_ports(listing, request.globs);
    if (compares_networks && !std::ranges::includes(own.devices, selection.names()))
        if (std::string doubt = why_not_one_network(listing, selection); !doubt.empty())
            own = {selection.names(), std::move(doubt)};
    setup.selection = selection.narrowed_to(own.devices);
    if (setup.selection.chosen.size() < selection.chosen.size() &&
        (setup.selection.chosen.empty() || (request.by_rank && !has_a_live_port(listing, setup.selection)))) {
        own = {selection.names(),
               "no port of " + list_in_words({own.devices.begin(), own.devices.end()}) + " is active"};
        setup.selection = selection;
    }

    setup.environment = environment_for(request.consumers, selection, setup.selection, request.variables);
    if (!errors.empty())
        setup.environment.warnings.push_back("the record says which ports are for jobs, since " + rule_error);
    if (!own.warning.empty())
        setup.environment.warnings.push_back(own.warning);
    if (!own.doubt.empty())
        keep_all(setup, own.doubt);
    add_maps(setup, paths, request, listing);
    return setup;
}

JobSetup set_up_job(const Paths& paths, Kernel& kernel, Adapters& adapters, const JobRequest& request) {
    JobSetup setup;
    const bool needs_gpus =
        request.gpu || request.by_rank || request.wants_gpu_map || contains(request.consumers, vllm_consumer);
    const auto look = [&](const Inspection& context) {
        setup = set_up_job(paths, context, adapters, request);
        return setup.saw_every_device && setup.faults.empty();
    };
    read_steadily(paths, kernel, {.readers = {needs_gpus ? read_bus_and_gpus : read_bus, read_record}}, look,
                  Systemd::skip);
    return setup;
}

std::string environment_json(const Environment& environment, const Selection& selection) {
    Json assignments = Json::object();
    for (const auto& [name, value] : environment.variables)
        assignments[name] = value;
    return format_json({{"version", document_version},
                        {"ports", selection.ports()},
                        {"variables", assignments},
                        {"warnings", environment.warnings}});
}

} // namespace rdmaname
