#pragma once

#include <map>
#include <string>
#include <vector>

namespace rdmaname {

// Whether it ran and exited with 0. The program is looked up in PATH; no shell is involved.
bool run_program(std::vector<std::string> arguments);
// Replaces this process, in the same way. Throws Failure.
[[noreturn]] void become_program(std::vector<std::string> arguments);

using Variables = std::map<std::string, std::string>;
Variables own_variables();
// Those that this process may run on. Throws Failure.
std::vector<unsigned> own_cpus();

} // namespace rdmaname
