#pragma once

#include "model/card.h"

namespace rdmaname {

// A PCI function of a network class.
struct PciFunction {
    PciAddress pci;
    std::string pci_id;
    std::string driver;
    bool infiniband_class = false;
    bool bonded = false; // one of its network interfaces is in a bond
    bool ethernet_class = false;

    // By vfio or pci-stub, for a guest or for DPDK.
    bool is_passed_through() const { return driver.find("vfio") != std::string::npos || driver == "pci-stub"; }

    // Bonded functions of one card share one RDMA device. Whether that is this one, which the kernel called
    // `first_name`.
    bool is_merged_into(const Card& card, std::string_view first_name) const {
        return card.kind == Kind::physical && card.pci && on_one_card(pci, *card.pci) &&
               (bonded || first_name.find("_bond_") != std::string_view::npos);
    }

    bool operator==(const PciFunction&) const = default;
};

} // namespace rdmaname
