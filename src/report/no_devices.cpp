#include "report/no_devices.h"

#include <algorithm>

namespace rdmaname {

std::string why_no_devices(const Host& host) {
    if (host.confined && (!host.withheld.empty() || !host.outside_host_namespace))
        return "no RDMA devices were given to this container";
    if (host.confined)
        return "no RDMA devices in this network namespace";
    if (!host.lent.empty())
        return "no RDMA devices in the host's network namespace";
    const auto& idle = host.idle;
    const auto adapter = std::ranges::find_if(idle, [](const PciFunction& function) {
        return function.infiniband_class || function.pci_id.starts_with("15b3:");
    });
    if (adapter == idle.end())
        return "no RDMA devices: no InfiniBand or Mellanox adapter is on the PCI bus; see 'rdmaname doctor'";

    const std::string start = "no RDMA devices: the adapter at " + adapter->pci.str() + " (" + adapter->pci_id + ") ";
    if (adapter->driver.empty())
        return start + "has no driver; see 'rdmaname doctor'";
    if (adapter->driver.ends_with("_core"))
        return start + "has none; try 'modprobe " + adapter->driver.substr(0, adapter->driver.size() - 5) +
               "_ib', or see 'rdmaname doctor'";
    return start + "is bound to " + adapter->driver + ", which has made none; see 'rdmaname doctor'";
}

} // namespace rdmaname
