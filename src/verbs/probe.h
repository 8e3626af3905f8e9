// Can a program use this name? A process may ask only once (see DeviceList), so the service asks in a child.
#pragma once

#include "model/finding.h"
#include "naming/state.h"
#include "system/paths.h"

namespace rdmaname {

struct Trial {
    std::string name;
    std::optional<unsigned> port; // that must be active
    Severity severity = Severity::error;

    bool operator==(const Trial&) const = default;
};

// One for each device that has the name we gave it.
std::vector<Trial> trials_for(const State& state);

// An `unusable` finding for each trial that fails.
Findings probe(const Paths& paths, const std::vector<Trial>& trials);

} // namespace rdmaname
