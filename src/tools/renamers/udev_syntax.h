// udev's rule syntax, as far as reading other people's files needs it.
#pragma once

#include "model/text.h"

namespace rdmaname {

// ATTR{board_id}=="MT_0000000223"
struct UdevPair {
    std::string key;
    std::string attribute;
    std::string op;
    std::string value;

    bool is_match() const { return op == "==" || op == "!="; }
    // Whether its value is a command that udev runs.
    bool runs() const {
        return key == "PROGRAM" || (key == "RUN" && attribute != "builtin") ||
               (key == "IMPORT" && attribute == "program");
    }
    // Whether the value, as a pattern with | and globs, matches the text.
    bool pattern_matches(const std::string& text) const;
    std::string str() const;
};

struct UdevLine {
    std::size_t number = 0; // of its first physical line
    std::string text;
    std::vector<UdevPair> pairs;
    std::string problem; // why udev would ignore the line; it then has no pairs

    const UdevPair* find(std::string_view key) const { return find_or_null(pairs, key, &UdevPair::key); }
};

// The logical lines of decoded text, without comments.
std::vector<UdevLine> parse_udev_rules(std::string_view text);

} // namespace rdmaname
