// What the GPU drivers say of the order in which a program finds its GPUs. No GPU is opened.
#pragma once

#include "model/topology.h"
#include "system/paths.h"

namespace rdmaname {

struct DriverGpu {
    PciAddress pci;
    std::string uuid{}; // "GPU-…", as the variables take it
};

// Each gives those that this process may open, which a container or Slurm's cgroup numbers from 0, and nothing if the
// driver is not loaded.

// In PCI order. The minors of /dev/nvidia* have another.
std::optional<std::vector<DriverGpu>> read_nvidia_gpus(const Paths& paths, const std::vector<PciEndpoint>& gpus);
// Whether any GPU has a node in /dev, whoever may open it.
bool has_nvidia_nodes(const Paths& paths);
// In the order of KFD's nodes, which is ROCm's. A partitioned GPU is there once for each partition.
std::optional<std::vector<DriverGpu>> read_amd_gpus(const Paths& paths, const std::vector<PciEndpoint>& gpus);

} // namespace rdmaname
