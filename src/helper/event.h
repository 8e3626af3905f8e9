#pragma once

#include "naming/state.h"
#include "system/kernel.h"
#include "system/paths.h"

namespace rdmaname {

struct Event {
    std::string action;
    std::string subsystem;
    std::string devpath;
};

// The position of the event's device. Its name is no handle: by the time that the event runs, we may have renamed the
// device and the kernel may have given that name to the next.
std::optional<std::size_t> find_event_device(const std::vector<DeviceState>& devices, const Event& event);

// Returns the rule of the event's device, or "" if it is not ours. Throws Failure if that cannot be told.
std::string handle_event(const Paths& paths, Kernel& kernel, const Event& event);

} // namespace rdmaname
