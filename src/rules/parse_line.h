#pragma once

#include "rules/rule.h"

namespace rdmaname {

// Nothing for a blank line or a comment. Throws SyntaxError.
std::optional<Rule> parse_line(std::string_view line);

} // namespace rdmaname
