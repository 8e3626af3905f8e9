#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rdmaname {

// "optional", "pci=a,b" or "pci!=a".
struct Word {
    std::string key;
    bool negated = false;
    std::vector<std::string> values; // empty for a bare word
};

// Splits one decoded line, up to its comment. Throws SyntaxError.
std::vector<Word> split_words(std::string_view line);

} // namespace rdmaname
