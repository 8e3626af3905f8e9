// One slip of the hand: a character that is lost, added, swapped with its neighbour, or mistaken for another.
#pragma once

#include "rules/condition.h"

#include <string>
#include <string_view>

namespace rdmaname {

// Of any kind.
bool differ_by_one_slip(std::string_view a, std::string_view b);

// Whether one slip keeps a value of the condition from matching the fact. A digit in the place of a digit is none,
// since that is how the next model or address is spelt. The same goes for the letters of an address or a model number.
bool misses_by_one_slip(const Condition& condition, const std::string& glob, const std::string& fact);

} // namespace rdmaname
