#include "model/topology.h"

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

} // namespace rdmaname
