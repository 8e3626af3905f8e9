#include "verdict/usability.h"

#include "system/failure.h"
#include "system/files.h"
#include "system/machine.h"
#include "system/sysfs.h"
#include "verdict/missing.h"

#include <cstring>

namespace rdmaname {
namespace {

// The reporter fw_fatal is this driver's own.
constexpr std::string_view mlx5 = "mlx5_core";

std::string devlink_handle(const PciAddress& function) {
    return "pci/" + function.str();
}

// A recovery does nothing to a card that is healthy.
std::vector<std::string> recovery_commands(const PciAddress& function) {
    const std::string reporter = devlink_handle(function) + " reporter fw_fatal";
    return {"devlink health show " + reporter, "devlink health recover " + reporter};
}

struct Problem {
    std::string cause;
    Fix fix;
};

bool is_in_other_netns(const Paths& paths, const std::string& name) {
    return std::ranges::count(read_devices_in_other_netns(paths, {}), name, &Device::name) > 0;
}

// libibverbs leaves a device out, or fails to open it, without a word of why.
Problem why_not_opened(const Paths& paths, const std::string& name, const ProbeResult& result) {
    const auto device = read_device(paths, name);
    if (!device)
        return is_in_other_netns(paths, name) ? Problem{"is in another network namespace", "It can be used only there."}
                                              : Problem{"does not exist", "'rdmaname list' shows the names."};
    // The probe drops that capability, so it fails even for root.
    if (device->card.driver == "erdma" && result.error == EPERM)
        return {"cannot be opened without CAP_SYS_RAWIO, which eRDMA needs on hardware without extended doorbells",
                "Root's programs can use it. Give jobs that capability, or use an instance with a later adapter."};
    const auto nodes = read_nodes(paths, *device);
    if (nodes.empty() || !base_name(nodes.front()).starts_with("uverbs")) {
        if (device->card.pci && !list_directory(paths.sys + device->parent + "/infiniband_verbs").empty())
            return {"is a sub-device for fabric management, and has no verbs interface by design",
                    "Programs use the main device of " + device->card.place() + "; 'rdmaname list' shows it."};
        return {"has no verbs interface", "Run 'modprobe ib_uverbs'."};
    }
    const std::string node = "/infiniband/" + std::string{base_name(nodes.front())};
    if (!exists(paths.dev + node))
        return {"has no device node /dev" + node, "In a container, pass /dev/infiniband in."};
    if (result.reached == ProbeResult::Reached::not_listed)
        return {"is not listed by libibverbs",
                "Install the provider for its driver (ibverbs-providers or libibverbs)."};
    if (result.blames_firmware())
        return {std::string{"cannot be opened, since its firmware has failed or is not ready: "} +
                    std::strerror(static_cast<int>(result.error)),
                recover_firmware(device->card)};
    return {std::string{"cannot be opened: "} + std::strerror(static_cast<int>(result.error)),
            "Check the mode of /dev" + node + ", and dmesg."};
}

// "rping (pid 812)" for each process that has one of these files open, among those that this one may look at.
std::vector<std::string> processes_holding(const Paths& paths, const std::set<std::string>& files) {
    std::vector<std::string> holders;
    for (const auto& pid : list_directory(paths.proc)) {
        const std::string process = paths.proc + "/" + pid;
        const auto is_one_of_them = [&](const std::string& fd) {
            return files.contains(read_link(process + "/fd/" + fd));
        };
        try {
            if (parse_number<unsigned>(pid) && std::ranges::any_of(list_directory(process + "/fd"), is_one_of_them))
                holders.push_back(fmt::format("{} (pid {})",
                                              printable(read_attribute(process + "/comm").value_or("a process")), pid));
        } catch (const Failure&) {
            // The process is another user's, or has ended.
        }
    }
    return holders;
}

Problem hung(const Paths& paths, const std::string& name, std::vector<std::string> holders) {
    const auto device = read_device(paths, name);
    std::set<std::string> nodes;
    for (const auto& node : device ? read_nodes(paths, *device) : std::vector<std::string>{})
        nodes.insert("/dev/infiniband/" + std::string{base_name(node)});
    for (const auto& holder : processes_holding(paths, nodes))
        if (!contains(holders, holder))
            holders.push_back(holder);
    return {"does not answer: its firmware hangs, or libibverbs has crashed on it" +
                (holders.empty()
                     ? ""
                     : "; it is held open by " + list_in_words(holders) + ", so its driver cannot be unloaded"),
            recover_firmware(device ? device->card : Card{})};
}

Problem problem_of(const Paths& paths, const ProbeRequest& request, const ProbeResult& result,
                   const std::vector<std::string>& users) {
    const std::string port = fmt::format("port {}", request.port.value_or(1));
    switch (result.reached) {
    case ProbeResult::Reached::no_answer:
        return hung(paths, request.name, users);
    case ProbeResult::Reached::leaving:
        return {"is being removed", "Its driver is being reloaded or unloaded. Look again in a few seconds."};
    case ProbeResult::Reached::no_port:
        return {"has no " + port, "Ports count from 1; 'rdmaname list' shows them."};
    case ProbeResult::Reached::port_not_active:
        return {"has its " + port + " in state " + to_string(result.port_state) + ", not active",
                result.port_state == PortState::init ? "No subnet manager has configured it; see 'rdmaname doctor'."
                                                     : "Check the cable, or run 'rdmaname doctor'."};
    default:
        return why_not_opened(paths, request.name, result);
    }
}

} // namespace

Fix recover_firmware(const Card& card) {
    if (card.driver != mlx5 || !card.pci || card.kind == Kind::sf)
        return "Look for a firmware fault in dmesg. A reboot may clear it.";
    return {"Look for a firmware fault in dmesg and with 'devlink health'. If the driver cannot recover the adapter, "
            "reboot.",
            recovery_commands(*card.pci)};
}

Fix bring_device_back(const PciFunction& function) {
    if (function.driver != mlx5)
        return {"The kernel's log tells of a failed probe, or of a fault of the firmware.",
                {"dmesg | grep " + function.pci.str()}};
    return {
        "If the firmware has crashed, 'devlink health' shows an error and can recover the adapter. If it shows none, "
        "look for a failed probe in dmesg, and see whether 'devlink dev param' has enable_rdma turned off.",
        recovery_commands(function.pci)};
}

Fix enable_roce(const Card& card) {
    Fix fix{"Turn the devlink parameter enable_roce on, and reload the function, which takes its network interface "
            "down. If the driver refuses, RoCE is turned off in the adapter's firmware."};
    if (card.pci && card.kind != Kind::sf)
        fix.commands = {"devlink dev param set " + devlink_handle(*card.pci) +
                            " name enable_roce value true cmode driverinit",
                        "devlink dev reload " + devlink_handle(*card.pci)};
    return fix;
}

// Not "start": the unit stays active when the script is stopped by hand.
Fix restart_openibd() {
    return {"openibd loads the RDMA drivers of this host. Start it again.", {"systemctl restart openibd"}};
}

std::optional<Finding> unusable(const Paths& paths, const ProbeRequest& request, const ProbeResult& result,
                                const std::vector<std::string>& users) {
    if (result.reached == ProbeResult::Reached::all)
        return std::nullopt;
    const auto [cause, fix] = problem_of(paths, request, result, users);
    return Finding{Code::unusable, Severity::error, request.name, printable(request.name) + " " + cause, fix};
}

std::optional<DeviceCheck> check_of(const Slot& slot) {
    const Device& device = slot.device;
    if (!device.listed())
        return std::nullopt;
    if (slot.has_broken_device())
        return DeviceCheck{{device.name, slot.waiver->as<waived::Device>()->port}, Severity::warning, true};
    return slot.has_assigned_name() ? std::optional{DeviceCheck{{device.name}, error_if(slot.is_required())}}
                                    : std::nullopt;
}

void add_outcome(Findings& findings, const DeviceCheck& check, std::optional<Finding> failure) {
    if (check.is_waived && !failure)
        std::ranges::replace(findings, waived_device(check.request.name), recovered_device(check.request.name));
    if (check.is_waived || !failure)
        return;
    failure->severity = check.severity;
    if (!contains(findings, *failure))
        findings.push_back(std::move(*failure));
}

void advise_waiving(Finding& finding) {
    if (finding.severity == Severity::error && DeviceName::parse(finding.device))
        finding.fix.add({"To run this machine without it, use 'rdmaname accept --force " + finding.device + "'.",
                         Remedy::waive_device});
}

} // namespace rdmaname
