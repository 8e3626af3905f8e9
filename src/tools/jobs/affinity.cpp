#include "jobs/affinity.h"

#include "jobs/job_gpus.h"
#include "system/failure.h"
#include "system/sysfs.h"

#include <climits>

namespace rdmaname {
namespace {

// With one device there is nothing to choose, and so nothing to say.
Affinity all_of(const std::set<std::string>& selected, const std::string& doubt) {
    return {selected, selected.size() > 1 ? doubt : ""};
}

std::optional<unsigned> number_of_gpu(const Listing& listing, const PciAddress& pci) {
    const auto& gpus = listing.host.topology.gpus;
    const auto found = std::ranges::find(gpus, pci, &PciEndpoint::pci);
    return found == gpus.end() ? std::nullopt : std::optional{static_cast<unsigned>(found - gpus.begin())};
}

// Returns the devices that serve the GPU, or the nearest devices if none does.
std::set<std::string> devices_for(const Listing& listing, const std::set<std::string>& selected, unsigned gpu) {
    std::set<std::string> own;
    std::vector<std::string> names;
    std::vector<PciEndpoint> functions;
    for (const auto& listed : listing.devices)
        if (selected.contains(listed.device.name) && listed.device.card.pci) {
            names.push_back(listed.device.name);
            functions.push_back(listing.host.topology.placed(function_of(listed.device)));
            if (contains(listed.gpus, gpu))
                own.insert(listed.device.name);
        }
    if (own.empty())
        for (const std::size_t f : nearest_to(listing.host.topology.gpus[gpu], functions))
            own.insert(names[f]);
    return own.empty() ? selected : own;
}

Affinity devices_of_gpus(Listing listing, const std::set<std::string>& selected, const RankGpus& wanted) {
    GpuMap map = devices_by_gpu(std::move(listing), selected, wanted);
    if (!map.doubt.empty())
        return all_of(selected, map.doubt);
    Affinity own{.devices = {}, .warning = map.warning};
    for (auto& [gpu, devices] : map.devices)
        own.devices.merge(devices);
    return own;
}

Affinity nearest_devices(const Listing& listing, const std::set<std::string>& selected,
                         const std::map<unsigned, unsigned>& distances) {
    std::map<unsigned, std::set<std::string>> by_distance;
    for (const auto& listed : listing.devices) {
        if (!selected.contains(listed.device.name))
            continue;
        const auto distance = distances.find(listed.device.card.numa_node.value_or(UINT_MAX));
        if (distance == distances.end())
            return all_of(selected,
                          distances.size() > 1 ? "the NUMA node of " + listed.device.name + " is not known" : "");
        by_distance[distance->second].insert(listed.device.name);
    }
    return {by_distance.empty() ? selected : by_distance.begin()->second};
}

} // namespace

Affinity devices_of_gpu(Listing listing, const std::set<std::string>& selected, const std::string& gpu) {
    const auto address = PciAddress::parse(gpu);
    const auto number = address ? number_of_gpu(listing, *address) : parse_number<unsigned>(gpu);
    const std::size_t gpus = listing.host.topology.gpus.size();
    if (!number || *number >= gpus)
        throw Failure{"there is no GPU " + quote(gpu) + ": this machine has " + count_of(gpus, "GPU") +
                      (gpus > 0 ? ", and --gpu takes a number from 0 or a PCI address" : "")};
    const RankGpus wanted{.gpus = {listing.host.topology.gpus[*number].pci}};
    return devices_of_gpus(std::move(listing), selected, wanted);
}

Affinity devices_of_rank(Listing listing, const std::set<std::string>& selected, const Paths& paths,
                         const RankProcess& process) {
    const RankGpus own = gpus_of_rank(paths, process.variables, listing.host.topology.gpus);
    if (own.gpus.empty() && own.doubt.empty())
        return nearest_devices(listing, selected, read_numa_distances(paths, process.cpus));
    if (own.gpus.size() > 1 && own.gpus.size() == listing.host.topology.gpus.size())
        return {.devices = selected, .warning = own.warning};
    return devices_of_gpus(std::move(listing), selected, own);
}

GpuMap devices_by_gpu(Listing listing, const std::set<std::string>& selected, const RankGpus& wanted) {
    if (wanted.gpus.empty())
        return {.doubt = wanted.doubt.empty() ? "this process has no GPU" : wanted.doubt};
    if (std::string doubt = assign_gpus(listing); !doubt.empty())
        return {.doubt = std::move(doubt)};
    GpuMap map{.warning = wanted.warning};
    for (const PciAddress& gpu : wanted.gpus)
        map.devices.emplace_back(gpu, devices_for(listing, selected, number_of_gpu(listing, gpu).value()));
    return map;
}

// Nothing on the host tells whether RoCE subnets have routes between them.
std::string why_not_one_network(const Listing& listing, const Selection& selection) {
    std::map<std::string, std::string> by_network;
    for (const auto& listed : listing.devices) {
        const Selection::Item* item = selection.find(listed.name());
        if (!item)
            continue;
        // A device with a port in each of two networks is in the same two as its neighbours.
        std::set<std::string> networks;
        for (const Port& port : listed.details.ports)
            if (contains(item->ports, port.number) && port.link == Link::infiniband && port.active())
                networks.insert("subnet " + printable(port.subnet_prefix) +
                                (port.pkeys.empty() ? "" : ", partition " + port.pkeys.back().str()));
        const auto shares_one = [&](const auto& known) { return networks.contains(known.first); };
        if (!networks.empty() && !by_network.empty() && std::ranges::none_of(by_network, shares_one))
            return fmt::format("{} ({}) and {} ({}) are not in one network", by_network.begin()->second,
                               by_network.begin()->first, item->name, *networks.begin());
        if (by_network.empty())
            for (const auto& network : networks)
                by_network.emplace(network, item->name);
    }
    return {};
}

std::string add_vllm_map(Environment& environment, const Listing& listing, const Selection& selection,
                         const GpuMap& map, const Variables& inherited) {
    if (!map.doubt.empty())
        return map.doubt;
    // Given a map, each worker asks its platform for the GPUs' addresses, and dies on any platform but CUDA.
    if (!std::ranges::all_of(listing.host.topology.gpus,
                             [](const auto& gpu) { return gpu.pci_id.starts_with(nvidia); }))
        return "vLLM takes a map only for NVIDIA's GPUs";
    std::vector<std::string> pairs;
    std::map<std::string, unsigned> uses;
    for (const auto& [gpu, devices] : map.devices) {
        // vLLM takes one adapter for a GPU, finds it by its PCI address, and puts the same port after every name.
        const std::string name = std::ranges::min(devices, {}, [&](const std::string& each) { return uses[each]; });
        uses[name]++;
        const Card& card = listing.find(name)->device.card;
        if (!card.pci || card.kind == Kind::sf || !contains(selection.ports(), name + ":1"))
            return "vLLM's map takes only port 1 of a PCI function, and " + name + " is not that";
        pairs.push_back(gpu.str() + "=" + card.pci->str());
    }
    set_variable(environment, "VLLM_GPU_NIC_PCIE_MAPPING", join(pairs, ","), inherited);
    set_variable(environment, "VLLM_NIC_SELECTION_VARS", "UCX_NET_DEVICES:1", inherited);
    return {};
}

} // namespace rdmaname
