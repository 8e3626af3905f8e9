#pragma once

#include <string>

namespace rdmaname {

// Where a path under `root` leads if `root` is taken as "/": an image's absolute links must not lead to the host's
// files. With an empty root it is the path as it is. Empty if the links form a loop.
std::string resolve_in(const std::string& root, const std::string& path);

// The same, but links are followed also where the root is empty. The path need not exist.
std::string follow_links(const std::string& root, const std::string& path);

// A file of /sys or /proc, as read_attribute() gives it. Empty if it cannot be read.
std::string read_attribute_in(const std::string& root, const std::string& path);

// Whether the path is a link to /dev/null, which masks a rule file or a unit.
bool is_mask(const std::string& root, const std::string& path);

} // namespace rdmaname
