// Where GPUs and adapters are in the PCI tree.
#pragma once

#include "model/card.h"

#include <optional>
#include <string>
#include <vector>

namespace rdmaname {

// From the root port down to a function, which is the last.
using PciPath = std::vector<PciAddress>;

// From the function's DEVPATH, or a link to it. If that does not lead to `function`, the path is the function alone.
PciPath pci_path(std::string_view devpath, const PciAddress& function);

// The part of a DEVPATH from which that gives the same again.
std::string devpath_of(const PciPath& path);

struct PciEndpoint {
    PciAddress pci;
    PciPath path;
    std::string pci_id;
    std::optional<unsigned> numa_node;
    Link link = Link::unknown; // if its PCI class tells

    bool operator==(const PciEndpoint&) const = default;
};

// A ConnectX-8 or later may have a second PCI function, beside its GPU, through which it reaches that GPU's memory.
struct DataDirect {
    PciAddress card;
    std::optional<PciEndpoint> dma_function{};
    std::string doubt{}; // why it is not known whether it has one, as a clause
};

struct Topology {
    std::vector<PciEndpoint> gpus; // in PCI order, in which nvidia-smi numbers them
    // Physical network functions with no RDMA device in sight. Such a card keeps its place beside a GPU.
    std::vector<PciEndpoint> idle;
    std::vector<PciEndpoint> dma_functions{};
    std::vector<DataDirect> data_direct{}; // of the cards that have a DMA function, or may have one

    // Null for a function of any other card.
    const DataDirect* data_direct_of(const PciAddress& function) const;
    // With the path and the NUMA node by which it is paired: those of its DMA function, if it has one.
    PciEndpoint placed(PciEndpoint function) const;
    // Why the place of one of these is not known, or nothing.
    std::string doubt_about(const std::vector<PciEndpoint>& functions) const;
};

constexpr std::string_view nvidia = "10de:";
constexpr std::string_view amd = "1002:";

} // namespace rdmaname
