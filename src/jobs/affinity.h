// Which of the selected devices are one rank's own.
#pragma once

#include "model/listing.h"
#include "system/paths.h"
#include "system/process.h"

#include <set>

namespace rdmaname {

// Where it cannot be sure, it keeps all and says why.
struct Affinity {
    std::set<std::string> devices;
    std::string doubt{};
};

// `gpu` is a number as `list` shows it, or a PCI address. Throws Failure if there is no such GPU.
Affinity devices_of_gpu(Listing listing, const std::set<std::string>& selected, const std::string& gpu);

struct RankProcess {
    Variables variables;
    std::vector<unsigned> cpus; // that it may run on
};

// Those of its GPU, or with none, those that are nearest to its CPUs. Throws Failure.
Affinity devices_of_rank(Listing listing, const std::set<std::string>& selected, const Paths& paths,
                         const RankProcess& process);

} // namespace rdmaname
