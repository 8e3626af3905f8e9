// The parts of a rule file that `init` writes.
#pragma once

#include <string>
#include <vector>

namespace rdmaname {

struct Paragraph {
    std::vector<std::string> comments{}; // printable
    std::string line{};                  // empty if there are only comments
    bool is_offered = false;             // the line is commented out
};

using Paragraphs = std::vector<Paragraph>;

// `conditions` are added to each line.
std::string render(const Paragraphs& paragraphs, const std::string& conditions = "");

} // namespace rdmaname
