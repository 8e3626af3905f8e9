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

} // namespace

Details read_details(const Paths& paths, const Device& device) {
    const std::string self = paths.sys + device.devpath();
    const std::string parent = paths.sys + device.parent;
    const std::string ports = self + "/ports/";

    Details details;
    details.firmware = read_attribute(self + "/fw_ver").value_or("");
    details.numa_node = parse_number<unsigned>(
        read_attribute(parent + (device.card.kind == Kind::sf ? "/../numa_node" : "/numa_node")).value_or(""));
    for (const auto& name : list_directory(ports)) {
        const unsigned number = parse_number<unsigned>(name).value_or(0);
        if (number == 0)
            continue;
        const std::string state = read_attribute(ports + name + "/state").value_or(""); // "4: ACTIVE"
        const auto link = parse_link(lower(read_attribute(ports + name + "/link_layer").value_or("")));
        details.ports.push_back({number, link.value_or(Link::unknown), lower(state.substr(state.rfind(' ') + 1)),
                                 netdev_of(self, parent, number)});
    }
    std::sort(details.ports.begin(), details.ports.end(),
              [](const Port& a, const Port& b) { return a.number < b.number; });
    return details;
}

} // namespace rdmaname
