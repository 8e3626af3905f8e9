// Whether a program can find a device and open it.
#include "doctor/checks/checks.h"
#include "doctor/checks/remedies.h"
#include "doctor/checks/roles.h"
#include "verdict/missing.h"
#include "verdict/usability.h"

#include <cstring>

namespace rdmaname {
namespace {

using NodeState = DeviceNode::State;
using Reached = ProbeResult::Reached;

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
        return Fix{"Open it to all, as the kernel makes it. If a udev rule closed it, fix that too, or join its group.",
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
    // Root can open a node of any mode, so the mode itself is checked for other users.
    if (!open_to_all && ((node.mode & 060) != 060 || node.group == 0))
        return fault(Code::node_closed, mode + " and is closed to users", open_up("chmod 666 " + shell_word(node.path)),
                     false);
    return open_to_all ? Findings{}
                       : Findings{note(fmt::format("nodes in /dev/infiniband are open to group {} alone", node.group))};
}

std::string provider_of(const Adapter& adapter) {
    if (adapter.card().kind == Kind::software)
        return adapter.iwarp ? "siw" : "rxe";
    return adapter.driver_stack() ? std::string{adapter.driver_stack()->provider} : "";
}

// Empty if no part of the provider is known to be missing.
std::string what_is_missing(const Facts& facts, const std::string& provider) {
    if (!facts.providers || provider.empty())
        return {};
    const auto listed = facts.providers->find(provider);
    if (listed == facts.providers->end())
        return "the provider " + provider + " is not in /etc/libibverbs.d";
    return listed->second ? "" : "the provider's library, lib" + provider + "-rdmav*.so, is not installed";
}

Findings no_provider(const Facts& facts, const Adapter& adapter, const std::string& saw) {
    Fix fix{facts.system.container ? "Install the providers, inside the container." : "Install the providers.",
            install_providers(facts.system)};
    if (adapter.is_made_by(microsoft))
        fix.advice += " MANA's came with rdma-core 44, and works well from 57 on.";
    if (facts.ofed.installed)
        fix.advice += " They must come from the same source as libibverbs: OFED's and the distribution's do not mix.";
    return {{.code = Code::no_provider,
             .device = adapter.name(),
             .message = saw,
             .fix = std::move(fix),
             .why = "libibverbs leaves out a device that it has no fitting provider for, and says so only under "
                    "IBV_SHOW_WARNINGS=1."}};
}

} // namespace

// Programs reach a device through its nodes in /dev/infiniband.
Findings check_nodes(const Facts& facts, const Adapter& adapter) {
    if (!adapter.node)
        return {
            {.code = Code::no_node,
             .device = adapter.name(),
             .message = adapter.label() + " has no entry in /sys/class/infiniband_verbs, though ib_uverbs is loaded",
             .fix = {"The kernel's log says if that failed.", {"dmesg | grep -i -e uverbs -e infiniband"}},
             .why = "Only the kernel can use a device whose driver offers no verbs to programs."}};
    Findings findings = check_node(facts, *adapter.node, adapter.name(),
                                   "Programs cannot use the device, and are told at best that there is none.");
    if (facts.rdma_cm)
        append(findings, check_node(facts, *facts.rdma_cm, "",
                                    "rping, and all that connects through librdmacm, fails without it."));
    return findings;
}

// libibverbs needs a library for each driver.
Findings check_provider(const Facts& facts, const Adapter& adapter) {
    const std::string missing = what_is_missing(facts, provider_of(adapter));
    const Reached reached = adapter.verbs.reached;
    if (reached == Reached::not_listed)
        return no_provider(facts, adapter,
                           "libibverbs does not list " + adapter.label() + ": " +
                               (missing.empty() ? "no provider that it can load takes the device" : missing));
    if (reached == Reached::not_tried && !missing.empty())
        return no_provider(facts, adapter, "libibverbs would not list " + adapter.label() + ": " + missing);
    if (reached == Reached::not_tried)
        return {unknown("libibverbs can be asked only on the running host")};
    const auto unusable = [&](const std::string& message, const Fix& fix) {
        return Findings{
            {Code::unusable, Severity::error, adapter.name(), message, fix, "Jobs will fail in the same way."}};
    };
    if (adapter.unreachable)
        return unusable(adapter.unreachable->message, adapter.unreachable->fix);
    if (reached != Reached::not_opened)
        return {};
    Fix fix = recover_firmware(adapter.card());
    fix.advice +=
        adapter.verbs.blames_firmware() ? "" : " If there is none, the provider does not fit this kernel's driver.";
    return unusable(
        "libibverbs cannot open " + adapter.label() + ": " + std::strerror(static_cast<int>(adapter.verbs.error)), fix);
}

// MANA's provider long had raw-packet queue pairs alone. Distributions backport, so only a probe can tell.
Findings check_mana(const Facts& facts, const Adapter& adapter) {
    if (adapter.verbs.reached != Reached::no_rc || !why_no_rc(adapter).empty())
        return {};
    // The probe itself locks memory, so ENOMEM says nothing about RC.
    if (adapter.verbs.error == ENOMEM)
        return {unknown("cannot tell whether " + adapter.label() + " has RC: too little memory may be locked")};
    return {{.code = Code::no_rc,
             .device = adapter.name(),
             .message = adapter.label() + ", a MANA device, cannot make an RC queue pair: " +
                        std::strerror(static_cast<int>(adapter.verbs.error)),
             .fix = {"On a size that offers RDMA, update the kernel, and rdma-core to 57 or later (on Ubuntu 24.04, to "
                     "50.0-2ubuntu0.1). Keep the kernel's own ib_core, not OFED's.",
                     install_commands(facts.system, {"rdma-core ibverbs-providers", "rdma-core libibverbs"})},
             .why = "rping, UCX and MPI need RC. MANA has it only on some sizes, with a recent kernel and provider."}};
}

// The findings of `verify`.
Findings check_names(const Facts& facts) {
    Findings findings = facts.naming;
    for (auto& finding : findings) {
        finding.why = "Jobs pick devices by name, and count on the same names on every node and in every boot.";
        // The user has just run `doctor`, so do not advise running it.
        if (const auto at = finding.fix.advice.find(ask_doctor); at != std::string::npos)
            finding.fix.advice.replace(at, std::strlen(ask_doctor), "To find the cause, look in lspci and dmesg.");
    }
    return findings;
}

} // namespace rdmaname
