// The part of the sysfs reader that concerns ports.

#include "system/files.h"
#include "system/image.h"
#include "system/sysfs.h"

#include <fmt/format.h>

namespace rdmaname {
namespace {

// An IPoIB interface is tied to its port only by dev_port. Its children have a "parent".
std::string netdev_by_port(const Paths& paths, const std::string& function, unsigned port) {
    const std::string net = resolve_in(paths.root, function + "/net") + "/";
    for (const auto& name : list_directory(net))
        if (read_attribute_in(paths.root, net + name + "/dev_port") == std::to_string(port - 1) &&
            !exists(net + name + "/parent"))
            return name;
    return {};
}

std::string netdev_of(const Paths& paths, const Device& device, unsigned port) {
    const std::string self = device_directory(paths, device);
    for (const auto& file : {fmt::format("{}/ports/{}/gid_attrs/ndevs/0", self, port), self + "/parent"})
        if (auto name = read_attribute_in(paths.root, file); !name.empty())
            return name;
    return netdev_by_port(paths, paths.sys + device.parent, port);
}

// The function's other interfaces are representors, which are called "pf0vf1" and the like.
std::string uplink_of(const Paths& paths, const std::string& function) {
    const std::string net = resolve_in(paths.root, function + "/net") + "/";
    for (const auto& name : list_directory(net))
        if (split_number(read_attribute_in(paths.root, net + name + "/phys_port_name")).first == "p")
            return name;
    return {};
}

bool is_under_netvsc(const Paths& paths, const std::string& netdev) {
    const std::string master = resolve_in(paths.root, paths.sys + "/class/net/" + netdev + "/master/device");
    return base_name(read_link(master + "/driver")) == "hv_netvsc";
}

// A key that was removed leaves a gap.
std::vector<PartitionKey> read_pkeys(const Paths& paths, const std::string& port) {
    auto slots = list_directory(resolve_in(paths.root, port + "/pkeys"));
    std::ranges::sort(slots, natural_less);
    std::vector<PartitionKey> keys;
    for (const auto& slot : slots)
        if (const auto key = PartitionKey::parse(read_attribute_in(paths.root, port + "/pkeys/" + slot)))
            keys.push_back(*key);
    return keys;
}

// A copy may have lost the empty table, but no other Ethernet device has so many ports.
bool is_raw(const Paths& paths, const std::string& port, std::size_t ports) {
    constexpr std::size_t most_sockets = 4;
    return !exists(resolve_in(paths.root, port + "/gids/0")) &&
           (ports > most_sockets || exists(resolve_in(paths.root, port + "/gids")));
}

void read_netdevs(const Paths& paths, const Device& device, Details& details) {
    const std::string parent = paths.sys + device.parent;
    if (details.is_switchdev())
        details.ports.back().netdev = uplink_of(paths, parent);
    else
        for (auto& port : details.ports)
            port.netdev = netdev_of(paths, device, port.number);
}

} // namespace

std::vector<Port> read_port_links(const Paths& paths, const Device& device) {
    const std::string directory = device_directory(paths, device) + "/ports/";
    std::vector<Port> ports;
    for (const auto& name : list_directory(resolve_in(paths.root, directory)))
        if (const unsigned number = parse_number<unsigned>(name).value_or(0); number > 0)
            ports.push_back({number, parse_link(lower(read_attribute_in(paths.root, directory + name + "/link_layer")))
                                         .value_or(Link::unknown)});
    std::ranges::sort(ports, {}, &Port::number);
    for (auto& port : ports)
        port.raw = port.link == Link::ethernet && is_raw(paths, directory + std::to_string(port.number), ports.size());
    return ports;
}

std::vector<std::string> read_own_interfaces(const Paths& paths, const Device& device) {
    const std::string function =
        paths.sys + (device.parent.empty() ? "/bus/pci/devices/" + device.card.place() : device.parent);
    const Details details{device.listed() ? read_port_links(paths, device) : std::vector<Port>{{1}}};
    const auto ports = details.wired_ports();
    std::vector<std::string> names;
    // As with pvrdma, erdma, and the second port of a multiport device, whose interfaces are on other functions.
    const bool may_be_elsewhere = device.listed() && (ports.size() > 1 || !exists(function + "/net"));
    for (const auto& port : ports) {
        std::string name = ports.size() == 1 ? uplink_of(paths, function) : "";
        name = name.empty() ? netdev_by_port(paths, function, port.number) : name;
        names.push_back(device.card.kind == Kind::software || (name.empty() && may_be_elsewhere)
                            ? netdev_of(paths, device, port.number)
                            : name);
    }
    return names;
}

bool has_interface_here(const Paths& paths, const Device& device) {
    return !list_directory(paths.sys + device.parent + "/net").empty();
}

Details read_details(const Paths& paths, const Device& device, Keys keys) {
    const std::string self = device_directory(paths, device);
    Details details{read_port_links(paths, device), read_attribute_in(paths.root, self + "/fw_ver")};
    read_netdevs(paths, device, details);
    for (auto& port : details.ports) {
        const std::string directory = fmt::format("{}/ports/{}", self, port.number);
        const std::string state = read_attribute_in(paths.root, directory + "/state"); // "4: ACTIVE"
        port.state = lower(state.substr(state.rfind(' ') + 1));
        if (port.link == Link::infiniband)
            port.pkeys = keys == Keys::read ? read_pkeys(paths, directory) : std::vector<PartitionKey>{};
        else
            port.under_netvsc = !port.netdev.empty() && is_under_netvsc(paths, port.netdev);
    }
    return details;
}

} // namespace rdmaname
