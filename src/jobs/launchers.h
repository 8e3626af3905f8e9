// Which rank of this node a process is, by the variables of the launchers that it runs under.
#pragma once

#include "system/process.h"

#include <optional>

namespace rdmaname {

struct LocalRank {
    std::optional<unsigned> rank{};  // none if it cannot be told
    std::optional<unsigned> ranks{}; // on this node, if the launcher tells
    bool by_scheduler = false;       // which may have given each rank a list of GPUs of its own
    std::string doubt{};             // why there is no rank, as a clause
};

LocalRank local_rank(const Variables& variables);

} // namespace rdmaname
