#pragma once

#include <string>

namespace rdmaname {

// Where a path under `root` leads if `root` is taken as "/": an image's absolute links must not lead to the host's
// files. With an empty root it is the path as it is. Empty if the links form a loop.
std::string resolve_in(const std::string& root, const std::string& path);

// Whether the path is a link to /dev/null, which masks a rule file or a unit.
bool is_mask(const std::string& root, const std::string& path);

} // namespace rdmaname
