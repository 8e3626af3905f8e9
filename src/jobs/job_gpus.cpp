#include "jobs/job_gpus.h"

#include "jobs/job_ports.h"
#include "model/text.h"

#include <algorithm>
#include <set>

namespace rdmaname {
namespace {

// A VF or a sub-function is where its parent is.
PciEndpoint function_of(const Device& device) {
    PciEndpoint endpoint = device.endpoint();
    endpoint.pci = endpoint.path.back() = device.card.physfn.value_or(endpoint.pci);
    return endpoint;
}

std::vector<ListedDevice*> devices_with_role(Listing& listing, PortRole role) {
    std::vector<ListedDevice*> devices;
    for (auto& listed : listing.devices)
        if (listed.device.card.pci && std::ranges::any_of(listed.details.ports, [&](const Port& port) {
                return role_of(listing, listed, port) == role;
            }))
            devices.push_back(&listed);
    return devices;
}

// Cards of the same model keep their places while they are lent, withheld from this container, or without a driver.
std::vector<PciEndpoint> functions_to_pair(const Listing& listing, const std::vector<ListedDevice*>& devices) {
    std::vector<PciEndpoint> functions;
    std::map<PciAddress, Link> links;
    std::set<std::pair<std::string, Link>> models;
    for (const ListedDevice* listed : devices) {
        links.emplace(functions.emplace_back(function_of(listed->device)).pci, listed->device.card.link);
        models.emplace(listed->device.card.pci_id, listed->device.card.link);
    }
    for (const auto& function : listing.topology.vacant)
        if (links.contains(function.pci))
            models.emplace(function.pci_id, links.at(function.pci));
    for (const auto& function : listing.topology.vacant)
        if (std::ranges::any_of(models, [&](const auto& model) {
                return model.first == function.pci_id && links_agree(model.second, function.link);
            }))
            functions.push_back(function);
    for (const auto& lent : listing.lent)
        if (models.contains({lent.device.card.pci_id, lent.device.card.link}) && lent.device.card.pci)
            functions.push_back(function_of(lent.device));
    return functions;
}

} // namespace

std::string assign_gpus(Listing& listing) {
    auto devices = devices_with_role(listing, PortRole::job);
    if (devices.empty())
        devices = devices_with_role(listing, PortRole::candidate);
    const auto& gpus = listing.topology.gpus;
    const GpuPairing pairing = pair_with_gpus(gpus, functions_to_pair(listing, devices), {});
    if (!pairing.is_paired())
        return pairing.why_not();
    if (!contains(listing.gpu_counts, gpus.size()))
        return "this machine has " + count_of(gpus.size(), "GPU") + ", so one may be missing";
    for (ListedDevice* listed : devices) {
        const GpuSeat* seat = pairing.seat_of(function_of(listed->device).pci);
        if (seat && (!pairing.groups[seat->group].is_short() || pairing.groups[seat->group].gpus.size() == 1))
            listed->gpus = seat->serves;
        else if (listed->recorded_gpu)
            listed->gpus = {*listed->recorded_gpu};
    }
    return {};
}

} // namespace rdmaname
