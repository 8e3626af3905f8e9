#pragma once

#include <string>
#include <vector>

namespace rdmaname {

// Whether it ran and exited with 0. The program is looked up in PATH; no shell is involved.
bool run_program(std::vector<std::string> arguments);

} // namespace rdmaname
