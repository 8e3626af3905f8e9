// MLNX_OFED 5.1 dropped ConnectX-3 and Connect-IB.

#include "doctor/checks/checks.h"
#include "model/text.h"

namespace rdmaname {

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
             .why = "From 5.1 on, OFED has no driver for this card, and it replaces the kernel's own."}};
}

} // namespace rdmaname
