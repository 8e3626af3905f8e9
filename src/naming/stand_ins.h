// A card can be in good order and have no device in the kernel's list: see Presence. The planner gives it a stand-in,
// which is matched, numbered and recorded as a device is, so that no name depends on when a bond forms or a pod starts.
#pragma once

#include "naming/state.h"

namespace rdmaname {

// Each has the index of the state's device that it continues, if there is one.
std::vector<Device> find_stand_ins(const State& state, const Host& host, Time now);

// While it plans, the planner keeps them among State::devices. Everybody else finds them in State::unlisted.
void join_stand_ins(State& state);
void split_stand_ins(State& state);
// In either place.
bool has_stand_in(const State& state, const PciAddress& function);

} // namespace rdmaname
