#include "jobs/rank_gpu.h"

#include "system/files.h"

#include <array>
#include <cstdlib>

namespace rdmaname {
namespace {

std::optional<unsigned> number_in(const Variables& variables, const char* name) {
    const auto found = variables.find(name);
    return found == variables.end() ? std::nullopt : parse_number<unsigned>(trim(found->second));
}

// Slurm counts for each node in turn, as in "4(x2),3". A batch script is in no step, and is alone.
std::optional<unsigned> slurm_tasks(const Variables& variables) {
    const auto list = variables.find("SLURM_STEP_TASKS_PER_NODE");
    if (list == variables.end())
        return variables.contains("SLURM_JOB_ID") && number_in(variables, "SLURM_LOCALID") == 0U ? std::optional{1U}
                                                                                                 : std::nullopt;
    const auto entries = split(list->second, ',');
    auto node = entries.size() == 1 ? 0U : number_in(variables, "SLURM_NODEID");
    for (const auto entry : entries) {
        const auto mark = entry.find("(x");
        const auto nodes = mark == std::string_view::npos
                               ? 1U
                               : parse_number<unsigned>(entry.substr(mark + 2, entry.find(')') - mark - 2));
        if (!node || !nodes)
            break;
        if (*node < *nodes)
            return parse_number<unsigned>(entry.substr(0, mark));
        *node -= *nodes;
    }
    return std::nullopt;
}

// Flux gives only the totals of the whole job.
std::optional<unsigned> flux_tasks(const Variables& variables) {
    const unsigned tasks = number_in(variables, "FLUX_JOB_SIZE").value_or(0);
    const unsigned nodes = number_in(variables, "FLUX_JOB_NNODES").value_or(0);
    return nodes > 0 && tasks % nodes == 0 ? std::optional{tasks / nodes} : std::nullopt;
}

// torchrun sets the first variable, and DeepSpeed the second.
std::optional<unsigned> pytorch_workers(const Variables& variables) {
    const auto workers = number_in(variables, "LOCAL_WORLD_SIZE");
    return workers ? workers : number_in(variables, "LOCAL_SIZE");
}

struct Launcher {
    const char* rank = nullptr;
    const char* ranks = nullptr;
    std::optional<unsigned> (*count_ranks)(const Variables&) = nullptr; // where no one variable tells
    bool is_scheduler = false;
};

// The launchers are in the order in which they nest, the innermost first.
constexpr std::array launchers{
    Launcher{.rank = "LOCAL_RANK", .count_ranks = pytorch_workers},
    Launcher{.rank = "OMPI_COMM_WORLD_LOCAL_RANK", .ranks = "OMPI_COMM_WORLD_LOCAL_SIZE"},
    Launcher{.rank = "MV2_COMM_WORLD_LOCAL_RANK", .ranks = "MV2_COMM_WORLD_LOCAL_SIZE"}, // MVAPICH2
    Launcher{.rank = "MVP_COMM_WORLD_LOCAL_RANK", .ranks = "MVP_COMM_WORLD_LOCAL_SIZE"}, // MVAPICH 3 and later
    Launcher{.rank = "MPI_LOCALRANKID", .ranks = "MPI_LOCALNRANKS"},                     // MPICH and Intel MPI
    Launcher{.rank = "PALS_LOCAL_RANKID", .ranks = "PALS_LOCAL_SIZE", .is_scheduler = true},
    Launcher{.rank = "FLUX_TASK_LOCAL_ID", .count_ranks = flux_tasks, .is_scheduler = true},
    Launcher{.rank = "SLURM_LOCALID", .count_ranks = slurm_tasks, .is_scheduler = true},
};

struct LocalRank {
    std::optional<unsigned> rank{};  // none if it cannot be told
    std::optional<unsigned> ranks{}; // on this node, if the launcher tells
    bool by_scheduler = false;       // a scheduler may give each rank its own list of GPUs
    std::string doubt{};             // why there is no rank, as a clause
};

LocalRank local_rank(const Variables& variables) {
    // The best candidate among launchers that do not report several ranks. A launcher with a single rank gives way to
    // any other.
    std::optional<LocalRank> inner;
    for (const Launcher& launcher : launchers) {
        const auto found = variables.find(launcher.rank);
        if (found == variables.end() || trim(found->second).empty() || trim(found->second) == "-1")
            continue;
        LocalRank own{number_in(variables, launcher.rank),
                      launcher.ranks ? number_in(variables, launcher.ranks) : launcher.count_ranks(variables),
                      launcher.is_scheduler};
        if (!own.rank)
            return {.doubt = found->first + " is " + quote(found->second) + ", which is no local rank"};
        if (own.ranks <= own.rank)
            own.ranks.reset();
        // enroot copies the scheduler's rank to LOCAL_RANK. Any other number is that of a launcher within the task.
        if (own.ranks > 1U)
            return own.by_scheduler && inner && !inner->ranks && inner->rank != own.rank ? *inner : own;
        if (!inner || (inner->rank == 0U && (own.rank > 0U || inner->ranks)))
            inner = own;
    }
    return inner.value_or(LocalRank{.doubt = "no launcher has set a local rank, such as SLURM_LOCALID or LOCAL_RANK"});
}

// Returns the last word of the line that starts with `key`.
std::string last_word_after(const std::string& text, std::string_view key) {
    for (const auto line : split(text, '\n'))
        if (line.starts_with(key))
            return std::string{words_of(line).back()};
    return {};
}

struct DriverGpu {
    PciAddress pci;
    std::string uuid{}; // "GPU-…", as the variables take it
};

// Returns the GPUs that this process may open, which a container or Slurm's cgroup numbers from 0, or nothing if the
// driver is not loaded. They are in PCI order, unlike the minors of /dev/nvidia*. No GPU is opened.
std::optional<std::vector<DriverGpu>> read_nvidia_gpus(const Paths& paths, const std::vector<PciEndpoint>& gpus) {
    const std::string directory = paths.proc + "/driver/nvidia/gpus/";
    if (!exists(directory))
        return std::nullopt;
    std::vector<DriverGpu> found;
    for (const auto& gpu : gpus) {
        const std::string text = read_attribute(directory + gpu.pci.str() + "/information").value_or("");
        const auto minor = parse_number<unsigned>(last_word_after(text, "Device Minor:"));
        if (minor && may_read_and_write(fmt::format("{}/nvidia{}", paths.dev, *minor)))
            found.push_back({gpu.pci, last_word_after(text, "GPU UUID:")});
    }
    return found;
}

// Whether any GPU has a node in /dev, whoever may open it.
bool has_nvidia_nodes(const Paths& paths) {
    return std::ranges::any_of(list_directory(paths.dev),
                               [](const std::string& name) { return glob_matches("nvidia[0-9]*", name); });
}

// As read_nvidia_gpus(), in the order of KFD's nodes, which is ROCm's. A GPU is listed once for each partition.
std::optional<std::vector<DriverGpu>> read_amd_gpus(const Paths& paths, const std::vector<PciEndpoint>& gpus) {
    const std::string directory = paths.sys + "/class/kfd/kfd/topology/nodes/";
    auto nodes = list_directory(directory);
    if (nodes.empty())
        return std::nullopt;
    std::ranges::sort(nodes, natural_less);
    std::vector<DriverGpu> found;
    for (const auto& node : nodes) {
        // The kernel refuses to show the properties of a GPU that the device cgroup forbids.
        const std::string text = read_attribute(directory + node + "/properties").value_or("");
        const auto number = [&](std::string_view key) {
            return parse_number<std::uint64_t>(last_word_after(text, key)).value_or(0);
        };
        if (number("simd_count ") == 0 ||
            !may_read_and_write(fmt::format("{}/dri/renderD{}", paths.dev, number("drm_render_minor "))))
            continue;
        // A partition has its own number in place of the function's.
        const std::uint64_t location = number("location_id ");
        const PciAddress place{static_cast<std::uint32_t>(number("domain ")), static_cast<std::uint8_t>(location >> 8),
                               static_cast<std::uint8_t>(location >> 3 & 0x1f)};
        const auto gpu = std::ranges::find_if(gpus, [&](const PciEndpoint& g) { return on_one_card(g.pci, place); });
        found.push_back({gpu == gpus.end() ? place : gpu->pci, fmt::format("GPU-{:016x}", number("unique_id "))});
    }
    return found;
}

struct VisibleGpus {
    std::vector<DriverGpu> gpus{};
    bool tolerates_repeats = false; // CUDA shows no GPU at all for a list that has one twice
    std::string doubt{};
    std::string warning{};
};

// As in CUDA and ROCm, a number may have any text after it, and the start of a UUID will do if it fits one GPU.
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
        // These entries end the list on purpose. Slurm sets NoDevFiles for a job that has no GPU.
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
        visible.gpus = mapped(gpus, [](const PciEndpoint& g) { return DriverGpu{g.pci}; });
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
    // The list of visible GPUs may be private to this rank if every rank could have a list as long. Without a scheduler
    // that takes a wrapper script, so a list with exactly one GPU for each rank then counts as shared.
    const bool has_own_list = has_too_few || ((by_scheduler || (ranks && visible > *ranks)) &&
                                              visible * ranks.value_or(*rank + std::size_t{1}) <= gpus.size());
    if (!has_own_list)
        own.gpus = {own.gpus[*rank]};
    return own;
}

} // namespace rdmaname
