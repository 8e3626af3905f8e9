#include "jobs/launchers.h"

#include "model/text.h"

#include <array>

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

// Flux tells only of the whole job.
std::optional<unsigned> flux_tasks(const Variables& variables) {
    const unsigned tasks = number_in(variables, "FLUX_JOB_SIZE").value_or(0);
    const unsigned nodes = number_in(variables, "FLUX_JOB_NNODES").value_or(0);
    return nodes > 0 && tasks % nodes == 0 ? std::optional{tasks / nodes} : std::nullopt;
}

// The first is torchrun's, and the second DeepSpeed's.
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

// In the order in which they nest, the innermost first.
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

} // namespace

LocalRank local_rank(const Variables& variables) {
    // Of those that do not tell of several ranks: one with a single rank gives way to any other.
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

} // namespace rdmaname
