// The variables that tell each library which devices to use.
#pragma once

#include "jobs/selection.h"
#include "system/process.h"

namespace rdmaname {

struct Environment {
    std::vector<std::pair<std::string, std::string>> variables;
    std::vector<std::string> warnings;
    std::vector<std::string> replaced{}; // a warning for each inherited value that is another, and not one of ours
};

// It takes a map from GPUs to devices, and no list; see vllm.h.
constexpr const char* vllm_consumer = "vllm";

std::vector<std::string> consumer_names();
inline const std::vector<std::string> default_consumers{"ucx", "nccl"};

// No variables for an empty selection: an empty list means "all" to NCCL.
Environment environment_for(const std::vector<std::string>& consumers, const Selection& selection);
// For a rank that is to use only `own`, a part of the selection. Rails and planes are kept from `inherited`.
Environment environment_for(const std::vector<std::string>& consumers, const Selection& selection, const Selection& own,
                            const Variables& inherited);

// Adds a variable that has no row in variables.h.
void set_variable(Environment& environment, const std::string& name, const std::string& value,
                  const Variables& inherited);

// For a shell to eval, and for systemd's EnvironmentFile=.
std::string export_lines(const Environment& environment);
std::string assignment_lines(const Environment& environment);

} // namespace rdmaname
