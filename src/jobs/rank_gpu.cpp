#include "jobs/rank_gpu.h"

#include "system/failure.h"
#include "system/gpu_drivers.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>

namespace rdmaname {
namespace {

// The innermost launcher comes first: torchrun runs under mpirun or srun, and mpirun in a Slurm job.
constexpr std::array rank_variables{"LOCAL_RANK",                 // torchrun
                                    "OMPI_COMM_WORLD_LOCAL_RANK", // Open MPI
                                    "MV2_COMM_WORLD_LOCAL_RANK",  // MVAPICH2
                                    "MVP_COMM_WORLD_LOCAL_RANK",  // MVAPICH 3 and later
                                    "MPI_LOCALRANKID",            // MPICH and Intel MPI
                                    "SLURM_LOCALID"};

struct VisibleGpus {
    std::vector<DriverGpu> gpus{};
    std::string doubt{};
};

std::optional<unsigned> local_rank(const Variables& variables) {
    for (const std::string name : rank_variables) {
        const auto found = variables.find(name);
        if (found == variables.end())
            continue;
        if (const auto rank = parse_number<unsigned>(trim(found->second)))
            return rank;
        throw Failure{name + " is " + quote(found->second) + ", and a local rank must be a number from 0 up"};
    }
    return std::nullopt;
}

std::size_t position_of(std::string_view entry, const std::vector<DriverGpu>& gpus, const std::string& setting) {
    if (const auto index = parse_number<unsigned>(entry)) {
        if (*index >= gpus.size())
            throw Failure{fmt::format("{} names GPU {}, and this process can use {}, numbered from 0", setting, *index,
                                      count_of(gpus.size(), "GPU"))};
        return *index;
    }
    if (!entry.starts_with("GPU-"))
        throw Failure{setting + " has the entry " + quote(entry) + ", which is neither a GPU's number nor its UUID"};
    const auto is_it = [&](const DriverGpu& gpu) { return lower(gpu.uuid).starts_with(lower(entry)); };
    if (const auto found = std::ranges::count_if(gpus, is_it); found != 1)
        throw Failure{setting + " has the UUID " + quote(entry) + ", which fits " +
                      (found == 0 ? "no" : "more than one") + " GPU that this process can use"};
    return static_cast<std::size_t>(std::ranges::find_if(gpus, is_it) - gpus.begin());
}

// The variable picks from the GPUs that are visible so far, and orders them.
void apply_variable(VisibleGpus& visible, const Variables& variables, const std::string& name) {
    const auto variable = variables.find(name);
    if (variable == variables.end() || !visible.doubt.empty())
        return;
    const std::string setting = name + "=" + quote(variable->second);
    std::vector<std::size_t> positions;
    for (const auto piece : split(variable->second, ',')) {
        // These end the list on purpose. Slurm gives the last to a job that has no GPU.
        const auto entry = trim(piece);
        if (entry.empty() || entry == "-1" || entry == "NoDevFiles")
            break;
        const auto has_uuid = [](const DriverGpu& gpu) { return !gpu.uuid.empty() && !has_text(gpu.uuid, "?"); };
        if (entry.starts_with("MIG-") || (entry.starts_with("GPU-") && !std::ranges::all_of(visible.gpus, has_uuid))) {
            visible.doubt = "the driver does not show which GPU " + quote(entry) + " in " + name + " is";
            return;
        }
        const std::size_t position = position_of(entry, visible.gpus, setting);
        if (contains(positions, position))
            throw Failure{setting + " names a GPU twice"};
        positions.push_back(position);
    }
    std::vector<DriverGpu> picked(positions.size());
    std::ranges::transform(positions, picked.begin(), [&](std::size_t position) { return visible.gpus[position]; });
    visible.gpus = std::move(picked);
}

VisibleGpus visible_to_cuda(const Paths& paths, const Variables& variables, const std::vector<PciEndpoint>& gpus) {
    const auto order = variables.find("CUDA_DEVICE_ORDER");
    if (std::ranges::count(gpus, gpus.front().pci_id, &PciEndpoint::pci_id) != std::ssize(gpus) &&
        (order == variables.end() || order->second != "PCI_BUS_ID"))
        return {.doubt = "CUDA puts the fastest of unlike GPUs first, unless CUDA_DEVICE_ORDER is PCI_BUS_ID"};
    VisibleGpus visible;
    if (auto from_driver = read_nvidia_gpus(paths, gpus))
        visible.gpus = std::move(*from_driver);
    else
        std::ranges::transform(gpus, std::back_inserter(visible.gpus),
                               [](const PciEndpoint& g) { return DriverGpu{g.pci}; });
    // The first program that uses a GPU may have to make the device nodes.
    if (visible.gpus.empty() && variables.contains("CUDA_VISIBLE_DEVICES"))
        visible.doubt = "CUDA_VISIBLE_DEVICES is set, and this process can open no GPU";
    apply_variable(visible, variables, "CUDA_VISIBLE_DEVICES");
    return visible;
}

VisibleGpus visible_to_hip(const Paths& paths, const Variables& variables, const std::vector<PciEndpoint>& gpus) {
    auto from_driver = read_amd_gpus(paths, gpus);
    if (!from_driver)
        return {.doubt = "the driver amdgpu is not loaded, and only it knows the order of AMD's GPUs"};
    VisibleGpus visible{std::move(*from_driver)};
    apply_variable(visible, variables, "ROCR_VISIBLE_DEVICES");
    apply_variable(visible, variables,
                   variables.contains("HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES");
    return visible;
}

} // namespace

RankGpu gpu_of_rank(const Paths& paths, const Variables& variables, const std::vector<PciEndpoint>& gpus) {
    const auto rank = local_rank(variables);
    if (gpus.empty())
        return {};
    const auto of_nvidia =
        std::ranges::count_if(gpus, [](const PciEndpoint& g) { return g.pci_id.starts_with(nvidia); });
    if (of_nvidia != 0 && of_nvidia != std::ssize(gpus))
        return {.doubt = "this machine has GPUs of two vendors"};
    const auto [visible, doubt] = (of_nvidia > 0 ? visible_to_cuda : visible_to_hip)(paths, variables, gpus);
    if (!doubt.empty() || visible.empty())
        return {.doubt = doubt};
    if (visible.size() == 1)
        return {visible.front().pci};
    if (!rank)
        return {.doubt = "no launcher has set a local rank, such as SLURM_LOCALID or LOCAL_RANK"};
    if (*rank >= visible.size())
        return {.doubt = fmt::format("local rank {} must share one of {}, and only the program knows which", *rank,
                                     count_of(visible.size(), "GPU"))};
    return {visible[*rank].pci};
}

} // namespace rdmaname
