// The parts of a rule file that `init` writes.
#pragma once

#include "model/host.h"

namespace rdmaname {

struct Paragraph {
    std::vector<std::string> comments{}; // printable
    std::string line{};                  // empty if there are only comments
    bool is_commented_out = false;       // the rule is only a suggestion
};

using Paragraphs = std::vector<Paragraph>;

// `conditions` are appended to each rule.
std::string render(const Paragraphs& paragraphs, const std::string& conditions = "");

// Whether a rule file can hold a value that matches this text and no other.
bool can_match_exactly(const std::string& fact);
// Returns " key=value". Throws Failure unless can_match_exactly().
std::string exact_condition(const std::string& key, const std::string& fact);

struct Pin {
    std::string stem;
    std::optional<unsigned> number;
    const Device* device = nullptr;
    bool by_address = true; // if not, by its model; never by its GUID, which no other machine has
    bool by_board = false;  // its board id is part of its model
    std::string options{};  // the rule's options that do not depend on the name

    static Pin of(const std::string& name, const Device& device);
    std::string name() const { return stem + (number ? std::to_string(*number) : ""); }
};

// Gives the pins of one model the names that a count would. `pins` must be in PCI order.
void count_by_model(std::vector<Pin>& pins);

// Pins with consecutive numbers share one rule, as do those of one model.
Paragraphs pinned_rules(std::vector<Pin> pins);

} // namespace rdmaname
