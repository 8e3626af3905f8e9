// A typo costs no name. If a line is edited with no `apply` and then matches none of the cards that it named, a boot
// keeps the recorded version of the line in force, after all others.
#pragma once

#include "naming/record.h"

#include <functional>
#include <string>
#include <vector>

namespace rdmaname {

// What the lines may ask of this machine.
using MachineReader = std::function<Machine(const Rules&)>;

std::vector<RetainedLine> lines_to_retain(const Rules& rules, const Record& record, const MachineReader& machine_for);
Rules with_retained_lines(Rules rules, const std::vector<RetainedLine>& retained);
// The file in their origins.
constexpr std::string_view retained_file = "record.json";

} // namespace rdmaname
