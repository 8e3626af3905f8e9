#include "model/host.h"

#include "model/text.h"

namespace rdmaname {

PciPath pci_path(std::string_view devpath, const PciAddress& function) {
    PciPath path;
    for (const auto step : split(devpath, '/')) {
        // "pci0000:15" is a root bus. Hyper-V and Intel's VMD have theirs below other devices.
        if (step.starts_with("pci"))
            path.clear();
        else if (const auto address = PciAddress::parse(step))
            path.push_back(*address);
    }
    return !path.empty() && path.back() == function ? path : PciPath{function};
}

std::string devpath_of(const PciPath& path) {
    std::string devpath;
    for (const auto& address : path)
        devpath += "/" + address.str();
    return devpath;
}

std::vector<unsigned> Topology::numbers_now(const std::vector<unsigned>& positions,
                                            const std::vector<PciEndpoint>& list) const {
    std::vector<unsigned> numbers;
    for (const unsigned position : positions)
        if (const auto* gpu =
                position < list.size() ? find_or_null(gpus, list[position].pci, &PciEndpoint::pci) : nullptr)
            numbers.push_back(static_cast<unsigned>(gpu - gpus.data()));
    return numbers;
}

const DataDirect* Topology::data_direct_of(const PciAddress& function) const {
    return find_or_null(data_direct, [&](const DataDirect& d) { return on_one_card(d.card, function); });
}

PciEndpoint Topology::placed(PciEndpoint function) const {
    if (const DataDirect* tie = data_direct_of(function.pci); tie && tie->dma_function) {
        function.path = tie->dma_function->path;
        function.numa_node = tie->dma_function->numa_node;
    }
    return function;
}

std::string Topology::doubt_about(const std::vector<PciEndpoint>& functions) const {
    for (const auto& function : functions)
        if (const DataDirect* tie = data_direct_of(function.pci); tie && !tie->doubt.empty())
            return tie->doubt;
    return {};
}

} // namespace rdmaname
