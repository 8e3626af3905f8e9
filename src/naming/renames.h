// The order of renames. The kernel has no swap, and refuses a name that is in use.
#pragma once

#include "model/device_name.h"

#include <vector>

namespace rdmaname {

struct Rename {
    std::uint32_t index = 0;
    std::string from;
    DeviceName to;

    bool operator==(const Rename&) const = default;
};

struct RenameRequest {
    std::uint32_t index = 0;
    std::string name;                 // the one it has
    std::optional<DeviceName> target; // another one, which no other device wants; or none, if it stays
};

struct Renames {
    std::vector<Rename> steps;
    std::vector<std::size_t> blocked; // positions of the requests whose target will not become free
};

// No step asks for a name that is in use at that moment. Each cycle costs one step through a temporary name.
Renames order_renames(const std::vector<RenameRequest>& requests, const std::vector<std::string>& taken_names);

} // namespace rdmaname
