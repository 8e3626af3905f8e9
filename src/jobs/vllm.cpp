#include "jobs/vllm.h"

#include "model/text.h"

namespace rdmaname {

std::string add_vllm_map(Environment& environment, const Listing& listing, const Selection& selection,
                         const GpuMap& map, const Variables& inherited) {
    if (!map.doubt.empty())
        return map.doubt;
    std::vector<std::string> pairs;
    std::map<std::string, unsigned> uses;
    for (const auto& [gpu, devices] : map.devices) {
        // It takes one adapter for a GPU, finds it by its PCI address, and puts the same port after every name.
        const std::string name = std::ranges::min(devices, {}, [&](const std::string& each) { return uses[each]; });
        uses[name]++;
        const Card& card =
            std::ranges::find(listing.devices, name, [](const ListedDevice& l) { return l.device.name; })->device.card;
        if (!card.pci || card.kind == Kind::sf || !contains(selection.ports(), name + ":1"))
            return "vLLM's map takes only port 1 of a PCI function, and " + name + " is not that";
        pairs.push_back(gpu.str() + "=" + card.pci->str());
    }
    set_variable(environment, "VLLM_GPU_NIC_PCIE_MAPPING", join(pairs, ","), inherited);
    set_variable(environment, "VLLM_NIC_SELECTION_VARS", "UCX_NET_DEVICES:1", inherited);
    return {};
}

} // namespace rdmaname
