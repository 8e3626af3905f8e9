// The files of /dev/infiniband that programs open. Never issm*: to hold that open is to claim to be a subnet
// manager.

#include "doctor/facts/sources.h"
#include "system/handle.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sysmacros.h>

namespace rdmaname {

namespace {

DeviceNode read_node(Reader& reader, const std::string& name, const std::string& in_sysfs, const Facts& facts) {
    using State = DeviceNode::State;
    DeviceNode node;
    node.path = "/dev/infiniband/" + name;
    node.number = reader.attribute(in_sysfs + "/dev").value_or("");
    const bool live = facts.system.live;
    if (facts.lacks(nodes_directory) && (!facts.system.container || reader.list("/dev").empty()))
        return node;

    const std::string path = reader.locate(node.path);
    struct stat status {};
    if (stat(path.c_str(), &status) < 0) {
        node.open_error = errno;
        node.state = errno == ENOENT || errno == ENOTDIR ? State::absent : State::unknown;
        return node;
    }
    const std::string number = fmt::format("{}:{}", major(status.st_rdev), minor(status.st_rdev));
    // A copy of a host has plain files in their place.
    const bool genuine = S_ISCHR(status.st_mode) ? number == node.number || node.number.empty() : !live;
    node.state = genuine ? State::present : State::other_file;
    node.mode = S_ISCHR(status.st_mode) ? status.st_mode & ALLPERMS : DEFFILEMODE;
    node.group = status.st_gid;
    if (genuine && live && number == node.number && !Fd{open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK)})
        node.open_error = errno;
    return node;
}

} // namespace

// Only those that sysfs knows: to open any other would load a module.
void gather_nodes(Reader& reader, Facts& facts) {
    reader.begin(Layer::nodes);
    const std::string verbs = "/sys/class/infiniband_verbs/";
    for (const auto& name : reader.list(verbs)) {
        const std::string device = reader.attribute(verbs + name + "/ibdev").value_or("");
        for (auto& adapter : facts.adapters)
            if (adapter.has_device() && adapter.name == device)
                adapter.node = read_node(reader, name, verbs + name, facts);
    }
    for (auto& adapter : facts.adapters)
        if (adapter.has_device() && facts.lacks(verbs_directory))
            adapter.node.emplace();
    if (reader.exists("/sys/class/misc/rdma_cm"))
        facts.rdma_cm = read_node(reader, "rdma_cm", "/sys/class/misc/rdma_cm", facts);
}

} // namespace rdmaname
