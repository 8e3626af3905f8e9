#include "jobs/rank_gpu.h"

#include "jobs/launchers.h"
#include "model/text.h"
#include "system/gpu_drivers.h"

#include <algorithm>
#include <cstdlib>

namespace rdmaname {
namespace {

struct VisibleGpus {
    std::vector<DriverGpu> gpus{};
    bool tolerates_repeats = false; // CUDA shows no GPU at all for a list that has one twice
    std::string doubt{};
    std::string warning{};
};

// As for the runtimes, a number may have any text after it, and the start of a UUID will do if it fits one GPU.
std::optional<std::size_t> position_of(const std::string& entry, const std::vector<DriverGpu>& gpus) {
    if (entry.starts_with("GPU-")) {
        const auto is_it = [&](const DriverGpu& gpu) { return lower(gpu.uuid).starts_with(lower(entry)); };
        const auto position = static_cast<std::size_t>(std::ranges::find_if(gpus, is_it) - gpus.begin());
        return std::ranges::count_if(gpus, is_it) == 1 ? std::optional{position} : std::nullopt;
    }
    char* end = nullptr;
    const std::size_t position = std::strtoul(entry.c_str(), &end, 10);
    return end != entry.c_str() && position < gpus.size() ? std::optional{position} : std::nullopt;
}

// The variable picks from the GPUs that are visible so far, and orders them.
void apply_variable(VisibleGpus& visible, const Variables& variables, const std::string& name) {
    const auto variable = variables.find(name);
    if (variable == variables.end() || !visible.doubt.empty())
        return;
    const std::string setting = name + "=" + quote(variable->second);
    std::vector<DriverGpu> picked;
    for (const auto piece : split(variable->second, ',')) {
        // These end the list on purpose. Slurm gives the last to a job that has no GPU.
        const std::string entry{trim(piece)};
        if (entry.empty() || entry == "-1" || entry == "NoDevFiles")
            break;
        const auto has_uuid = [](const DriverGpu& gpu) { return !gpu.uuid.empty() && !has_text(gpu.uuid, "?"); };
        if (entry.starts_with("MIG-") || (entry.starts_with("GPU-") && !std::ranges::all_of(visible.gpus, has_uuid))) {
            visible.doubt = "the driver does not show which GPU " + quote(entry) + " in " + name + " is";
            return;
        }
        const auto position = position_of(entry, visible.gpus);
        if (!position) {
            (picked.empty() ? visible.doubt : visible.warning) =
                fmt::format("{} ends at {}, which is not one of the {} that this process can use", setting,
                            quote(entry), count_of(visible.gpus.size(), "GPU"));
            break;
        }
        if (!contains(picked, visible.gpus[*position].pci, &DriverGpu::pci))
            picked.push_back(visible.gpus[*position]);
        else if (!visible.tolerates_repeats)
            visible.doubt = setting + " names a GPU twice";
    }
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
    else if (visible.gpus.empty() && !has_nvidia_nodes(paths))
        visible.doubt = "the GPUs have no device nodes yet";
    apply_variable(visible, variables, "CUDA_VISIBLE_DEVICES");
    return visible;
}

VisibleGpus visible_to_hip(const Paths& paths, const Variables& variables, const std::vector<PciEndpoint>& gpus) {
    auto from_driver = read_amd_gpus(paths, gpus);
    if (!from_driver)
        return {.doubt = "the driver amdgpu is not loaded, and only it knows the order of AMD's GPUs"};
    VisibleGpus visible{.gpus = std::move(*from_driver), .tolerates_repeats = true};
    apply_variable(visible, variables, "ROCR_VISIBLE_DEVICES");
    apply_variable(visible, variables,
                   variables.contains("HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES");
    return visible;
}

} // namespace

RankGpus visible_gpus(const Paths& paths, const Variables& variables, const std::vector<PciEndpoint>& gpus) {
    if (gpus.empty())
        return {};
    const auto of_nvidia =
        std::ranges::count_if(gpus, [](const PciEndpoint& g) { return g.pci_id.starts_with(nvidia); });
    if (of_nvidia != 0 && of_nvidia != std::ssize(gpus))
        return {.doubt = "this machine has GPUs of two vendors"};
    const VisibleGpus visible = (of_nvidia > 0 ? visible_to_cuda : visible_to_hip)(paths, variables, gpus);
    if (!visible.doubt.empty())
        return {.doubt = visible.doubt};
    RankGpus found{.warning = visible.warning};
    for (const DriverGpu& gpu : visible.gpus) {
        if (!contains(gpus, gpu.pci, &PciEndpoint::pci))
            return {.doubt = "the GPU at " + gpu.pci.str() + " is not a physical function"};
        found.gpus.push_back(gpu.pci);
    }
    return found;
}

RankGpus gpus_of_rank(const Paths& paths, const Variables& variables, const std::vector<PciEndpoint>& gpus) {
    RankGpus own = visible_gpus(paths, variables, gpus);
    const std::size_t visible = own.gpus.size();
    const auto [rank, ranks, by_scheduler, doubt] = local_rank(variables);
    if (visible <= 1 || ranks == 1U)
        return own;
    if (!rank)
        return {.doubt = doubt};
    if (!ranks && rank == 0U)
        return {.doubt = "the launcher does not tell whether rank 0 is the only one on this node"};

    const bool has_too_few = visible < ranks.value_or(*rank + std::size_t{1});
    if (has_too_few && visible == gpus.size())
        return {.doubt =
                    "the ranks of this node share " + count_of(visible, "GPU") + ", and only the program knows how"};
    // A list may be the rank's own if every rank could have one as long. Without a scheduler it would take a wrapper,
    // and so a list with just one GPU for each rank counts as shared.
    const bool has_own_list = has_too_few || ((by_scheduler || (ranks && visible > *ranks)) &&
                                              visible * ranks.value_or(*rank + std::size_t{1}) <= gpus.size());
    if (!has_own_list)
        own.gpus = {own.gpus[*rank]};
    return own;
}

} // namespace rdmaname
