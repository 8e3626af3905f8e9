#pragma once

#include "machines.h"

namespace rdmaname::exhaustive {

// Both print what they find, and return whether the laws have held.

// Tries every sequence of at most so many steps.
bool explore(const Model& model, unsigned most_steps);
// Takes the steps that explore() has printed, and shows the names and findings after each.
bool replay(const Model& model, const std::string& history);

} // namespace rdmaname::exhaustive
