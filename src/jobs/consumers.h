// The variables that tell each library which devices to use.
#pragma once

#include "jobs/selection.h"

namespace rdmaname {

struct Environment {
    std::vector<std::pair<std::string, std::string>> variables;
    std::vector<std::string> warnings;
};

std::vector<std::string> consumer_names();
inline const std::vector<std::string> default_consumers{"ucx", "nccl"};

// No variables for an empty selection: an empty list means "all" to NCCL.
Environment environment_for(const std::vector<std::string>& consumers, const Selection& selection);
// For a rank that is to use only `own`, a part of the selection.
Environment environment_for(const std::vector<std::string>& consumers, const Selection& selection,
                            const Selection& own);

// For a shell to eval, and for systemd's EnvironmentFile=.
std::string export_lines(const Environment& environment);
std::string assignment_lines(const Environment& environment);

} // namespace rdmaname
