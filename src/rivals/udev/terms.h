// udev's match keys in our conditions, for the add event of an RDMA device.
#pragma once

#include "rivals/udev/syntax.h"

#include <optional>

namespace rdmaname {

// One of our conditions, or a match that we have none for.
struct Term {
    std::string key; // empty if it cannot be translated
    std::vector<std::string> values;
    bool negated = false;
    std::string problem; // why not
    std::string match{}; // as udev has it, if it cannot be translated

    std::string str() const;
    bool operator==(const Term&) const = default;
};

// All must hold.
using Terms = std::vector<Term>;

struct LineTerms {
    Terms terms;
    std::string never; // if it is not empty, why no add event of an RDMA device matches
};

// Of all keys that decide whether the line applies, except `but`.
LineTerms translate_matches(const UdevLine& line, const UdevPair* but);

} // namespace rdmaname
