// Translates a udev rules file into an rdmaname rule file.
#pragma once

#include "rules/rule.h"

namespace rdmaname {

struct Imported {
    std::string text;
    std::size_t rules = 0;
    Findings findings; // the text repeats them as comments
};

// It follows continued lines, GOTO guards, alternatives and `sh -c`. A board id with one fixed name that ends in a
// number gets {n}, behind the shipped rule for Azure, so that a missing card still leaves a gap there. Devices that the
// file exempts from rdma-core's naming get `keep`.
// `beside` are the rules that the result will be merged with. Throws SyntaxError if the bytes are not text, or are
// past the limits of a rule file.
Imported import_udev_rules(const std::string& file, std::string_view bytes, const Rules& beside);

} // namespace rdmaname
