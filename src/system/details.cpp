#include "system/details.h"

#include "model/text.h"
#include "system/files.h"

namespace rdmaname {

namespace {

std::string netdev_of(const std::string& self, const std::string& function, unsigned port) {
    if (auto name = read_attribute(self + "/ports/" + std::to_string(port) + "/gid_attrs/ndevs/0"))
        return *name;
    if (auto name = read_attribute(self + "/parent"))
        return *name;
    // An IPoIB interface is tied to its port only by dev_port. Its children have a "parent".
    const std::string net = function + "/net/";
    for (const auto& name : list_directory(net))
        if (read_attribute(net + name + "/dev_port") == std::to_string(port - 1) && !exists(net + name + "/parent"))
            return name;
    return {};
}

// A subnet manager fills the table from the top, and each of its 128 slots costs a question to the firmware.
std::vector<PartitionKey> read_pkeys(const std::string& port) {
    constexpr unsigned slots = 128;
    std::vector<PartitionKey> keys;
    for (unsigned slot = 0; slot < slots; slot++) {
        const auto key = PartitionKey::parse(read_attribute(port + "/pkeys/" + std::to_string(slot)).value_or(""));
        if (key)
            keys.push_back(*key);
        else if (slot > 0)
            break;
    }
    return keys;
}

} // namespace

std::vector<Port> read_ports(const std::string& self, const std::string& function) {
    std::vector<Port> ports;
    for (const auto& name : list_directory(self + "/ports")) {
        const unsigned number = parse_number<unsigned>(name).value_or(0);
        if (number == 0)
            continue;
        const std::string port = self + "/ports/" + name;
        const std::string state = read_attribute(port + "/state").value_or(""); // "4: ACTIVE"
        const Link link = parse_link(lower(read_attribute(port + "/link_layer").value_or(""))).value_or(Link::unknown);
        ports.push_back({number, link, lower(state.substr(state.rfind(' ') + 1)), netdev_of(self, function, number),
                         link == Link::infiniband ? read_pkeys(port) : std::vector<PartitionKey>{}});
    }
    std::sort(ports.begin(), ports.end(), [](const Port& a, const Port& b) { return a.number < b.number; });
    return ports;
}

Details read_details(const Paths& paths, const Device& device) {
    const std::string self = paths.sys + device.devpath();
    const std::string parent = paths.sys + device.parent;
    const std::string numa_node = parent + (device.card.kind == Kind::sf ? "/../numa_node" : "/numa_node");
    return {read_ports(self, parent), read_attribute(self + "/fw_ver").value_or(""),
            parse_number<unsigned>(read_attribute(numa_node).value_or(""))};
}

} // namespace rdmaname
