// Messages on standard error.
#pragma once

#include <string_view>

namespace rdmaname {

enum class Priority { error, warning, notice, info };

void log(Priority priority, std::string_view message);

} // namespace rdmaname
