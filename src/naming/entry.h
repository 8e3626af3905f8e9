#pragma once

#include "model/card.h"
#include "rules/name_template.h"

namespace rdmaname {

// A card's hold on a name.
struct Assignment {
    std::string name;
    std::string pattern;            // of the line that gave it
    std::optional<unsigned> number; // its {n}; `keep` lines are numbered too, unseen, to tell their cards apart
    unsigned start = 0;
    bool required = false;
    std::string rule; // "file:line"

    bool keeps() const { return pattern == NameTemplate::keep; }
    bool operator==(const Assignment&) const = default;
};

// Whether one assignment takes the place of the other.
inline bool same_slot(const Assignment& a, const Assignment& b) {
    if (a.number && a.number == b.number && a.pattern == b.pattern)
        return true;
    return !a.keeps() && !b.keeps() && a.name == b.name;
}

// A demand of the rules that `accept --force` has lifted for this machine.
struct Waiver {
    std::string pattern;
    std::string lack; // a PCI address, or a count such as "7 devices"

    bool operator==(const Waiver&) const = default;
};

struct Entry {
    Card card;
    Assignment assignment;

    bool operator==(const Entry&) const = default;
};

} // namespace rdmaname
