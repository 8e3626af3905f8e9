// Writing the record and the history. The helper never does: /var may not be there yet.
#pragma once

#include "engine/view.h"

namespace rdmaname {

// What an admin has told us to forget.
enum class Baseline { unchanged, renumbered, accepted };

// `view` is a thorough one whose plan is carried out. Files that would not change are not written. A failure to write
// stops nothing: it is kept in the state, and becomes a finding.
void keep_books(const Lock& lock, const Paths& paths, View& view, Baseline baseline = Baseline::unchanged);

// Deletes both files, and writes none until the next boot.
void close_books(const Lock& lock, const Paths& paths);
bool books_are_closed(const Paths& paths);

} // namespace rdmaname
