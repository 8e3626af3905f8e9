// The verifier compares what it sees with what it saw. It knows nothing of rules or of the planner, so a name that the
// planner gets wrong cannot go unseen. It does no I/O.
#pragma once

#include "model/baseline.h"
#include "model/lists.h"

namespace rdmaname {

// A device as it is now.
struct Sighting {
    enum class Status {
        stable,
        provisional, // it has its name for this boot only, so the baseline does not take it
        changing,    // it cannot be judged now, and `device.name` is the name that it is to have
        absent,      // the plan reports its absence already
    };

    KnownDevice device;
    Status status = Status::stable;
};

// The host as it is now, in PCI order.
struct Observation {
    std::vector<Sighting> sightings;
    std::vector<PciFunction> deviceless{};
    std::uint64_t rules_hash = 0;
    std::optional<VmSize> size{};
    std::string boot{};

    static Observation of(const Baseline& seen) {
        return {mapped(seen.devices, [](const KnownDevice& device) { return Sighting{device}; })};
    }
};

// All point into the arguments of compare().
struct Differences {
    struct NameChange {
        const KnownDevice* before;
        const KnownDevice* now;
    };

    std::vector<const KnownDevice*> known; // for each sighting, or null if it is new
    std::vector<NameChange> renamed{};
    std::vector<const KnownDevice*> gone{};
};

Differences compare(const Baseline& baseline, const Observation& observation);

// Adds the new devices, and updates the facts of the others. Only a renewal changes a name.
Baseline updated(const Baseline& baseline, const Observation& observation, Renewal renewal);

} // namespace rdmaname
