#pragma once

#include "model/finding.h"
#include "rules/condition.h"
#include "rules/name_template.h"

#include <set>

namespace rdmaname {

// One line of a rule file.
struct Rule {
    std::string origin; // "file:line"
    NameTemplate name;
    std::vector<Condition> conditions;
    std::vector<PciAddress> positions; // what {pos} counts in
    unsigned start = 0;
    unsigned expect = 0;
    bool optional = false;
    bool fabric = false;

    // A line whose dmi. conditions fail is for another type of machine.
    bool inert(const Dmi& dmi) const;
    // The first condition that the device fails, or null if the line matches it.
    const Condition* mismatch(const Card& card, const Dmi& dmi) const;
    // Whether the host must wait for such a device, and miss it.
    bool requires_card(const Card& card) const { return !optional && card.kind == Kind::physical; }
    // Whether a card that it matches counts toward `expect`. An internal one must be singled out for that.
    bool expects_card(const Card& card) const;
    // Lines that mean the same are spelt the same here.
    std::string str() const;
};

// The valid lines of all files in order, and what is wrong with the others.
struct Rules {
    std::vector<Rule> lines;
    Findings errors;

    // The line that decides the device's name, or null.
    const Rule* match(const Card& card, const Dmi& dmi) const;
    // Lines with one name share a count, and the first that is not inert says where it starts.
    unsigned start_of(const Rule& rule, const Dmi& dmi) const;
    std::set<std::string> dmi_fields() const;
    // Equal but for comments, layout and the files that the lines stand in.
    bool mean_the_same(const Rules& other) const;
};

} // namespace rdmaname
