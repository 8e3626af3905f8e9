// Read, plan and act: the sequence of the helper and the service.
#pragma once

#include "engine/view.h"

namespace rdmaname {

struct Pass {
    View view;                        // its plan is carried out, and has no renames left
    std::vector<std::string> remarks; // renames of devices that were in use
    bool took_snapshot = false;
};

// Throws Failure if the kernel refuses a rename for a reason that another plan would not cure.
Pass run_pass(const Lock& lock, const Paths& paths, Question question);

// The parts, which `apply` shares.

// Stores a state, if it is not the stored one.
void store_state(const Lock& lock, const Paths& paths, View& view, const State& state);
void store_snapshot(const Lock& lock, const Paths& paths, View& view);

// The state and the snapshot are two files, and must change together. If the caller is killed between these two calls,
// the next pass puts the view's rules in force in that mode.
void begin_applying(const Lock& lock, const Paths& paths, const View& view, Mode mode);
void end_applying(const Lock& lock, const Paths& paths);

struct Stumble {
    std::size_t step = 0; // those before it are made
    int error = 0;
};

std::optional<Stumble> make_renames(View& view);
std::string explain(const View& view, const Stumble& stumble);
void conclude(const Lock& lock, const Paths& paths, View& view);

} // namespace rdmaname
