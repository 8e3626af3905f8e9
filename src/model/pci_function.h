#pragma once

#include "model/card.h"
#include "model/device_name.h"

namespace rdmaname {

// mlx5_bond_0, bnxt_re_bond0.
constexpr bool is_bond_name(std::string_view name) {
    return name.find("_bond") != std::string_view::npos;
}

// A PCI function of a network class.
struct PciFunction {
    PciAddress pci;
    std::string pci_id;
    std::string driver;
    bool infiniband_class = false;
    bool bonded = false; // it is in one bond with another function of its card
    bool ethernet_class = false;
    bool beside_switchdev = false; // another function of its card has a device in switchdev mode

    // By vfio or pci-stub, for a guest or for DPDK.
    bool is_passed_through() const { return driver.find("vfio") != std::string::npos || driver == "pci-stub"; }
    bool is_hosts_infiniband() const { return infiniband_class && !is_passed_through(); }

    // A bond or a shared e-switch leaves a card one RDMA device. Whether this function is part of that device, which we
    // first saw as `first_name`. The driver's own name settles it, since not every bond is merged.
    bool is_merged_into(const Card& card, std::string_view first_name) const {
        return card.kind == Kind::physical && card.pci && card.pci != pci && on_one_card(pci, *card.pci) &&
               driver == card.driver &&
               (is_bond_name(first_name) || ((bonded || beside_switchdev) && !DeviceName::is_kernel_name(first_name)));
    }

    // Many a PCI id serves both link layers, and the class tells which.
    Link link() const { return infiniband_class ? Link::infiniband : ethernet_class ? Link::ethernet : Link::unknown; }

    bool operator==(const PciFunction&) const = default;
};

} // namespace rdmaname
