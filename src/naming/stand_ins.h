// A card can be in good order and have no device in the kernel's list: see Presence. The planner gives it a stand-in,
// which is matched, numbered and recorded as a device is, so that no name depends on when a bond forms or a pod starts.
#pragma once

#include "naming/state.h"

namespace rdmaname {

std::vector<Device> find_stand_ins(const State& state, const Host& host, Time now);
// Whether the stand-in continues that device of the state.
bool continues(const Device& stand_in, const Device& before);
bool has_stand_in(const State& state, const PciAddress& function);

} // namespace rdmaname
