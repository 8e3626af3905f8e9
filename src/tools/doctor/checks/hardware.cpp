// Whether there is anything that could do RDMA.
#include "doctor/checks/checks.h"
#include "doctor/checks/remedies.h"
#include "doctor/checks/roles.h"
#include "verdict/usability.h"

namespace rdmaname {
namespace {

Fix soft_roce(const Facts& facts) {
    const Netdev* netdev =
        find_or_null(facts.netdevs, [](const Netdev& n) { return n.is_ethernet() && n.is_usable(); });
    const std::string advice =
        facts.on_azure() ? "Use a size with InfiniBand: most have an 'r' after the core count, as HB120rs has."
                         : "Fit an adapter, or pass one through to this machine.";
    // OFED's rdma_rxe is an empty module, and the kernel's does not load beside OFED.
    if (facts.ofed.replaces_core())
        return advice;
    return {advice + " To learn or to test, soft-RoCE runs on any Ethernet interface.",
            {"modprobe -a rdma_rxe rdma_ucm",
             "rdma link add rxe0 type rxe netdev " + (netdev ? shell_word(netdev->name) : "INTERFACE")}};
}

// Whether this is an Ethernet card that the driver table does not know, and that may be able to do RDMA.
bool is_of_unknown_make(const PciFunction& function) {
    return function.ethernet_class && !function.infiniband_class && !driver_stack_of(function.pci_id) &&
           !function.is_passed_through() && !never_does_rdma(function.driver);
}

Finding no_device_of_unknown_make(const PciFunction& function) {
    return {.code = Code::no_rdma_device,
            .message = function.pci.str() + " (" + printable(function.pci_id) +
                       ") has no RDMA device, and whether that make can have one is not known here",
            .fix = {"If its maker says that it can, install and load the RDMA module for " +
                        (function.driver.empty() ? "it" : function.driver) +
                        ". Else this host has no adapter for RDMA.",
                    {"lspci -k -s " + function.pci.str()},
                    false},
            .why = "Programs find no device, or one that reaches no other host."};
}

bool has_switchdev(const Facts& facts) {
    return std::ranges::any_of(facts.adapters, [](const Adapter& a) {
        return !a.ports.empty() && a.ports.back().role == PortRole::switchdev;
    });
}

Fix get_an_adapter(const Facts& facts) {
    if (has_switchdev(facts))
        return switchdev_advice(false);
    const auto found = std::ranges::find_if(facts.adapters, has_roce_off);
    return found == facts.adapters.end() || facts.on_azure() ? soft_roce(facts) : enable_roce(found->card());
}

} // namespace

Findings check_any_adapter(const Facts& facts) {
    if (facts.network_direct)
        return {};
    if (const auto elsewhere = mapped(facts.listing.in_other_netns, &ListedDevice::name); !elsewhere.empty())
        return {note("in other network namespaces, and not checked: " + printable(join(elsewhere, ", ")))};
    std::vector<std::string> useless;
    for (const auto& adapter : facts.adapters) {
        const std::string why = why_never_for_jobs(facts, adapter);
        if (why.empty() || (adapter.left_out && has_roce_off(adapter)))
            return {};
        useless.push_back(adapter.label() + " is " + why);
    }
    if (const auto* found = find_or_null(facts.listing.host.deviceless, is_of_unknown_make);
        found && !has_switchdev(facts))
        return {no_device_of_unknown_make(*found)};
    return {{.code = Code::no_adapter,
             .message = useless.empty()
                            ? "there is no RDMA device, and no adapter on the PCI bus that is known to make one"
                            : "there is no adapter for RDMA jobs: " + join(useless, "; "),
             .fix = get_an_adapter(facts),
             .why = "Programs find no device, or one that reaches no other host."}};
}

// An image that is not booted has no hardware to look at, but its files can already rule RDMA out.
Findings check_image(const Facts& facts) {
    if (facts.system.has_sysfs)
        return {};
    Findings findings;
    for (const char* name : {"ib_uverbs", "rdma_ucm"})
        if (const Module* module = facts.absent(name);
            module && (module->block != Module::Block::none || module->installed == false))
            findings.push_back({.code = Code::no_module,
                                .message = why_absent(facts, name),
                                .fix = load_module(facts, name),
                                .why = "A host that boots this image cannot use its RDMA devices."});
    if (facts.providers && facts.providers->empty())
        findings.push_back({.code = Code::no_provider,
                            .message = "no provider is listed in /etc/libibverbs.d",
                            .fix = {"Install the providers.", install_providers(facts.system)},
                            .why = "libibverbs leaves out every device that it has no provider for, without a word."});
    return findings;
}

// Azure's old sizes (H16r, NC24r) have no InfiniBand function, but a Hyper-V channel that Intel MPI uses through DAPL.
Findings check_network_direct(const Facts& facts) {
    if (!facts.network_direct ||
        std::ranges::any_of(facts.adapters, [](const Adapter& a) { return a.pci() && a.is_infiniband(); }))
        return {};
    const auto fault = [&](const std::string& saw, Fix fix) {
        fix.advice.insert(0, "Move to a size with SR-IOV InfiniBand, or: ");
        return Findings{
            {.code = Code::network_direct,
             .message = "this size has NetworkDirect, and " + saw,
             .fix = std::move(fix),
             .why = "Its RDMA needs the module hv_network_direct, DAPL, and an address from the Azure agent."}};
    };

    if (const Module* module = facts.absent("hv_network_direct"))
        return fault("no driver for it: " + why_absent(facts, "hv_network_direct"),
                     module->installed == false
                         ? Fix{"Boot an Azure kernel that has the module; mainline never had it."}
                         : load_module(facts, "hv_network_direct"));
    if (facts.network_direct->dapl == false)
        return fault(
            "no dat.conf, without which the agent stops before it sets the address",
            {"Install DAPL, and restart the agent.", install_commands(facts.system, {"libdapl2 dapl2-utils", "dapl"})});
    if (facts.agent && facts.agent->rdma_enabled == false)
        return fault(agent_switch_is_off(*facts.agent), turn_agent_switch_on(facts.system, *facts.agent));
    return {note("this size has NetworkDirect: there is no ib0, and rping is no fair test of it")};
}

} // namespace rdmaname
