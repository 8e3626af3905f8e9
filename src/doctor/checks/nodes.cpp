// The files of /dev/infiniband.

#include "doctor/checks/checks.h"
#include "model/text.h"

#include <cstring>

namespace rdmaname {

namespace {

using NodeState = DeviceNode::State;

Fix pass_into_container(const System& system) {
    return {system.kubernetes ? "Ask for the devices in the pod's resources, from an RDMA device plugin."
                              : "Start the container with '--device /dev/infiniband --ulimit memlock=-1'."};
}

Fix make_node(const DeviceNode& node) {
    const auto numbers = split(node.number, ':');
    if (numbers.size() != 2)
        return {"Reload ib_uverbs and rdma_ucm, or reboot: the kernel makes the node when a module loads."};
    const std::string path = shell_word(node.path);
    return {"Make it again. The kernel makes it at every boot, so look for what removed it.",
            {"mkdir -p /dev/infiniband", "rm -f " + path + " && mknod -m 666 " + path + " c " + shell_word(numbers[0]) +
                                             " " + shell_word(numbers[1])}};
}

Findings check_node(const Facts& facts, const DeviceNode& node, const std::string& device, const std::string& effect) {
    const std::string what = printable(node.path) + (device.empty() ? "" : " of " + printable(device));
    const auto fault = [&](Code code, const std::string& saw, const Fix& fix, bool error = true) {
        return Findings{{.code = code,
                         .severity = error_if(error),
                         .device = device,
                         .message = what + saw,
                         .fix = fix,
                         .why = effect}};
    };
    const auto open_up = [](const std::string& command) {
        return Fix{
            "Open it to all, as the kernel makes it. If a udev rule closed it, mend that too, or join its group.",
            {command}};
    };

    if (node.state == NodeState::absent || node.state == NodeState::other_file)
        return fault(Code::no_node,
                     node.state == NodeState::absent ? " is missing"
                                                     : " is not the character device " + printable(node.number),
                     facts.system.container ? pass_into_container(facts.system) : make_node(node));
    if (node.state == NodeState::unknown && node.open_error == EACCES)
        return fault(Code::node_closed, " is in a directory that is closed to this user",
                     open_up("chmod 755 /dev/infiniband"));
    if (node.state == NodeState::unknown)
        return {unknown("cannot see /dev/infiniband")};

    const bool open_to_all = (node.mode & 06) == 06;
    const std::string mode = fmt::format(" has mode {}{}{}", node.mode >> 6 & 7, node.mode >> 3 & 7, node.mode & 7);
    if (node.open_error == EACCES && !open_to_all)
        return fault(Code::node_closed, mode + " and is closed to this user",
                     open_up("chmod 666 " + shell_word(node.path)));
    if (node.open_error != 0)
        return fault(Code::node_closed, std::string{" cannot be opened: "} + std::strerror(node.open_error),
                     facts.system.container
                         ? pass_into_container(facts.system)
                         : Fix{"Look for a device cgroup (DeviceAllow=, Slurm's ConstrainDevices), an ACL, or a "
                               "denial by SELinux or AppArmor."});
    // Root passes any mode.
    if (!open_to_all && ((node.mode & 060) != 060 || node.group == 0))
        return fault(Code::node_closed, mode + " and is closed to users", open_up("chmod 666 " + shell_word(node.path)),
                     false);
    return open_to_all ? Findings{}
                       : Findings{note(fmt::format("nodes in /dev/infiniband are open to group {} alone", node.group))};
}

} // namespace

Findings check_nodes(const Facts& facts, const Adapter& adapter) {
    if (!adapter.node)
        return {
            {.code = Code::no_node,
             .device = adapter.name,
             .message = adapter.label() + " has no entry in /sys/class/infiniband_verbs, though ib_uverbs is loaded",
             .fix = {"The kernel's log says if that failed.", {"dmesg | grep -i -e uverbs -e infiniband"}},
             .why = "Only the kernel can use a device whose driver offers no verbs to programs."}};
    Findings findings = check_node(facts, *adapter.node, adapter.name,
                                   "Programs cannot use the device, and are told at best that there is none.");
    if (facts.rdma_cm)
        for (auto& finding :
             check_node(facts, *facts.rdma_cm, "", "rping, and all that connects through librdmacm, fails without it."))
            findings.push_back(std::move(finding));
    return findings;
}

} // namespace rdmaname
