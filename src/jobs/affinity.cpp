#include "jobs/affinity.h"

#include "jobs/job_gpus.h"
#include "jobs/rank_gpu.h"
#include "system/failure.h"
#include "system/sysfs.h"

#include <algorithm>
#include <climits>
#include <fmt/format.h>

namespace rdmaname {
namespace {

// With one device there is nothing to choose, and so nothing to say.
Affinity all_of(const std::set<std::string>& selected, const std::string& doubt) {
    return {selected, selected.size() > 1 ? doubt : ""};
}

std::optional<unsigned> number_of_gpu(const Listing& listing, const PciAddress& pci) {
    const auto& gpus = listing.topology.gpus;
    const auto found = std::ranges::find(gpus, pci, &PciEndpoint::pci);
    return found == gpus.end() ? std::nullopt : std::optional{static_cast<unsigned>(found - gpus.begin())};
}

Affinity nearest_devices(const Listing& listing, const std::set<std::string>& selected, const PciEndpoint& gpu) {
    std::vector<std::string> names;
    std::vector<PciEndpoint> functions;
    for (const auto& listed : listing.devices)
        if (selected.contains(listed.device.name) && listed.device.card.pci) {
            names.push_back(listed.device.name);
            functions.push_back(listing.topology.placed(function_of(listed.device)));
        }
    Affinity nearest;
    for (const std::size_t f : nearest_to(gpu, functions))
        nearest.devices.insert(names[f]);
    return names.empty() ? Affinity{selected} : nearest;
}

Affinity devices_that_serve(Listing& listing, const std::set<std::string>& selected, unsigned gpu) {
    if (const std::string doubt = assign_gpus(listing); !doubt.empty())
        return all_of(selected, doubt);
    std::set<std::string> own;
    for (const auto& listed : listing.devices)
        if (selected.contains(listed.device.name) && contains(listed.gpus, gpu))
            own.insert(listed.device.name);
    return own.empty() ? nearest_devices(listing, selected, listing.topology.gpus[gpu]) : Affinity{own};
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
    const std::size_t gpus = listing.topology.gpus.size();
    if (!number || *number >= gpus)
        throw Failure{"there is no GPU " + quote(gpu) + ": this machine has " + count_of(gpus, "GPU") +
                      (gpus > 0 ? ", and --gpu takes a number from 0 or a PCI address" : "")};
    return devices_that_serve(listing, selected, *number);
}

Affinity devices_of_rank(Listing listing, const std::set<std::string>& selected, const Paths& paths,
                         const RankProcess& process) {
    const auto [pci, doubt] = gpu_of_rank(paths, process.variables, listing.topology.gpus);
    if (!doubt.empty())
        return all_of(selected, doubt);
    if (!pci)
        return nearest_devices(listing, selected, read_numa_distances(paths, process.cpus));
    const auto number = number_of_gpu(listing, *pci);
    return number ? devices_that_serve(listing, selected, *number)
                  : all_of(selected, "the rank's GPU at " + pci->str() + " is not a physical function");
}

} // namespace rdmaname
