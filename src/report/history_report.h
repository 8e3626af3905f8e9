// What `history` shows.
#pragma once

#include "store/history_file.h"

namespace rdmaname {

std::string history_text(const std::vector<Boot>& boots, const Findings& findings);
std::string history_json(const std::vector<Boot>& boots, const Findings& findings);

} // namespace rdmaname
