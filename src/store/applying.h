// /run/rdmaname/applying. The state and the snapshot are two files, and must change together. This one stands while
// `apply` replaces them, so that the next writer can finish the job if it is killed.
#pragma once

#include "naming/mode.h"
#include "store/snapshot.h"

namespace rdmaname {

struct Applying {
    Mode mode = Mode::apply;
    std::optional<Snapshot> snapshot; // nothing if it is damaged
};

bool is_applying(const Paths& paths);
std::optional<Applying> load_applying(const Paths& paths);

void begin_applying(const Lock& lock, const Paths& paths, const Snapshot& snapshot, Mode mode);
void end_applying(const Lock& lock, const Paths& paths);

} // namespace rdmaname
