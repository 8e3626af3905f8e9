#pragma once

#include "model/topology.h"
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

// What `accept --force` has excused on this machine. One waiver is for one thing.
struct Waiver {
    enum class Kind {
        card,   // that is absent from its slot, until the slot is filled
        device, // that is there and does not work, until it works
        count,  // that does not meet its line's `expect`
        gpu,
    };

    Kind kind = Kind::card;
    std::string pattern{};
    // The name of the slot or the device. Of a count, the conditions of its line. A waiver with neither a name nor a
    // place is for all that the lines of its pattern lack and the record does not know, until names are next final.
    std::string name{};
    std::string place{}; // as Card::place() has it, if it is known
    // How many devices or GPUs there are, if it is for a count of them. Of a device, the port that is to be active.
    unsigned number = 0;

    // A name can be changed and a place cannot, so the place counts where both are known.
    bool is_for(const std::string& its_name, const std::string& its_place) const {
        return !place.empty() && !its_place.empty() ? place == its_place : name == its_name;
    }
    bool operator==(const Waiver&) const = default;
};

// Under a {gpu} line: the most GPUs that the machine has had.
struct KnownGpus {
    unsigned count = 0;
    std::vector<PciEndpoint> places{}; // fewer than `count`, if some were lost before their places were recorded

    bool operator==(const KnownGpus&) const = default;
};

struct Entry {
    Card card;
    Assignment assignment;
    PciPath bridges{}; // above a physical card, so that it keeps its place beside a GPU while it is absent

    bool operator==(const Entry&) const = default;
};

} // namespace rdmaname
