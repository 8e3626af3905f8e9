// Where GPUs and adapters are in the PCI tree.
#pragma once

#include "model/card.h"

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

struct Topology {
    std::vector<PciEndpoint> gpus; // in PCI order, in which nvidia-smi numbers them
    // Physical network functions with no RDMA device in sight. Such a card keeps its place beside a GPU.
    std::vector<PciEndpoint> idle;
};

constexpr std::string_view nvidia = "10de:";
constexpr std::string_view amd = "1002:";

} // namespace rdmaname
