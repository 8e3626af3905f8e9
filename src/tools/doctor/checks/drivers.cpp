// The kernel's drivers and modules.
#include "doctor/checks/checks.h"
#include "doctor/checks/remedies.h"
#include "doctor/checks/roles.h"
#include "verdict/usability.h"

namespace rdmaname {
namespace {

Findings no_driver(const Adapter& adapter, const std::string& cause, Fix fix) {
    return {{.code = Code::no_driver,
             .message = adapter.label() + " has no driver" + cause,
             .fix = std::move(fix),
             .why = "The adapter is on the bus, and nothing makes an RDMA device of it."}};
}

Findings no_device(const Adapter& adapter, const std::string& cause, Fix fix) {
    const bool mana = adapter.is_made_by(microsoft);
    return {
        {.code = Code::no_rdma_device,
         .message = adapter.label() + " is bound to " + adapter.function->driver + " and has no RDMA device" + cause,
         .fix = std::move(fix),
         .why = std::string{"lspci shows the adapter, and ibv_devices does not."} +
                (mana ? " Not every size with MANA offers RDMA." : "")}};
}

std::string kernel_log(const Adapter& adapter) {
    return "dmesg | grep " + adapter.function->pci.str();
}

Findings check_unbound(const Facts& facts, const Adapter& adapter) {
    if (!adapter.driver_stack())
        return no_driver(adapter, "", {"Install and load its maker's driver.", {kernel_log(adapter)}});
    const std::string driver{adapter.driver_stack()->driver};
    if (facts.absent(driver))
        return no_driver(adapter, ": " + why_absent(facts, driver), load_module(facts, driver));
    return no_driver(adapter, ", though " + driver + " is loaded",
                     {"Have it probed again. If that fails, the kernel's log says why.",
                      {"echo " + adapter.function->pci.str() + " >/sys/bus/pci/drivers_probe"}});
}

} // namespace

// A PCI function with no RDMA device: it has no driver, or the driver's RDMA module is not loaded.
Findings check_driver(const Facts& facts, const Adapter& adapter) {
    if (adapter.has_device())
        return {};
    if (facts.listing.host.drivers.are_loading())
        return {{.code = Code::unsettled,
                 .message = adapter.label() + " has no RDMA device yet",
                 .fix = "'rdmaname wait' returns when the drivers are loaded.",
                 .why = "A job that starts now would not find the adapter."}};
    if (adapter.function->driver.empty() && facts.copy_lacks(pci_drivers_directory))
        return {unknown(not_in_copy(pci_drivers_directory, "whether " + adapter.label() + " has a driver"))};
    if (adapter.function->driver.empty())
        return check_unbound(facts, adapter);
    if (const std::string cause = why_ofed_is_in_the_way(facts, adapter); !cause.empty())
        return no_device(adapter, ": " + cause, "Build its maker's driver for OFED. If that is done, see dmesg.");

    if (const Module* core = facts.absent("ib_core"); core && core->block > Module::Block::blacklist)
        return no_device(adapter, ": " + why_absent(facts, "ib_core"), load_module(facts, "ib_core"));
    if (const std::string rdma{adapter.driver_stack() ? adapter.driver_stack()->rdma_module : ""}; facts.absent(rdma))
        return no_device(adapter, ": " + why_absent(facts, rdma), load_module(facts, rdma));
    if (adapter.function->bonded)
        return no_device(adapter, ", and neither has the bond that it is in",
                         {"The kernel's log tells why the driver made none. Take the bond down and up again.",
                          {kernel_log(adapter)}});
    return no_device(adapter,
                     facts.copy_lacks(modules_directory) || !adapter.driver_stack() ? ""
                                                                                    : ", though its modules are loaded",
                     bring_device_back(*adapter.function));
}

// MLNX_OFED 5.1 dropped ConnectX-3 and Connect-IB.
Findings check_ofed_age(const Facts& facts, const Adapter& adapter) {
    constexpr std::array<std::string_view, 5> dropped{"15b3:1003", "15b3:1004", "15b3:1007", "15b3:1011", "15b3:1012"};
    const Ofed& ofed = facts.ofed;
    if (adapter.has_device() || !contains(dropped, adapter.function->pci_id) || !ofed.installed || ofed.built == false)
        return {};
    const std::string card =
        adapter.label() + (adapter.driver_stack()->driver == "mlx4_core" ? ", a ConnectX-3," : ", a Connect-IB,");
    if (!ofed.version.known())
        return {unknown("cannot tell the version of OFED; from 5.1 on it has no driver for " + adapter.label())};
    if (ofed.version < Version{{5, 1}})
        return {};
    const Version release{{ofed.version.numbers.at(0), ofed.version.numbers.size() > 1 ? ofed.version.numbers[1] : 0}};
    return {{.code = Code::ofed_too_new,
             .message = card + " has no RDMA device, and OFED " + release.str() + " is installed",
             .fix = {"Remove OFED and reboot, to use the kernel's driver. Or install OFED 4.9 LTS, on a kernel that it "
                     "supports.",
                     {"ofed_uninstall.sh"}},
             .why = "From 5.1 on, OFED has no driver for this adapter, and it replaces the kernel's own."}};
}

// OFED's modules are built for one kernel, and an update leaves them behind.
Findings check_ofed_build(const Facts& facts, const Adapter& adapter) {
    // A container has only OFED's libraries, and runs on the host's modules.
    if (!facts.ofed.installed || facts.ofed.built == true || !adapter.is_made_by(mellanox) || facts.system.container)
        return {};
    const std::string kernel = printable(facts.system.kernel);
    if (!facts.ofed.built)
        return adapter.has_device() ? Findings{}
                                    : Findings{unknown("cannot tell whether OFED is built for kernel " + kernel)};

    const std::string release = shell_word(facts.system.kernel);
    Fix fix{
        "Build it for this kernel, and reboot. Without DKMS, run 'mlnxofedinstall --add-kernel-support' from a "
        "release that knows this kernel; or boot the previous kernel. Under Secure Boot the modules must be signed.",
        install_commands(facts.system,
                         {"linux-headers-" + release, "kernel-devel-" + release, "kernel-default-devel"})};
    fix.commands.emplace_back("dkms autoinstall");
    const bool works = adapter.has_device();
    return {
        {.code = Code::ofed_not_built,
         .severity = error_if(!works),
         .message = (works ? "" : adapter.label() + " has no RDMA device: ") +
                    "OFED is installed, and not built for kernel " + kernel,
         .fix = std::move(fix),
         .why =
             works ? "The kernel's own driver has taken over. What needs OFED's, such as nvidia-peermem, will not load."
                   : "OFED's modules load only into the kernel that they were built for."}};
}

// The modules between a device and a program.
Findings check_core_modules(const Facts& facts, const Adapter& adapter) {
    const auto fault = [&](Severity severity, const std::string& module, const char* why) {
        return Findings{{Code::no_module, severity, "", why_absent(facts, module), load_module(facts, module), why}};
    };
    if (facts.absent("ib_uverbs"))
        return fault(Severity::error, "ib_uverbs", "No program can list or open an RDMA device without it.");
    if (facts.absent("rdma_ucm"))
        return fault(Severity::error, "rdma_ucm", "rping, and all that connects through librdmacm, fails without it.");
    if (facts.absent("ib_umad") && adapter.card().internal)
        return fault(Severity::error, "ib_umad", "The NVSwitches' fabric manager, which CUDA needs, fails without it.");
    const bool has_internal = contains(facts.adapters, true, [](const Adapter& a) { return a.card().internal; });
    if (facts.absent("ib_umad") && adapter.is_infiniband() && !has_internal)
        return fault(Severity::warning, "ib_umad", "ibstat, ibping and other management tools need it. Jobs do not.");
    return {};
}

} // namespace rdmaname
