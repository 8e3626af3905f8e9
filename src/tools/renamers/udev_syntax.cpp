#include "renamers/udev_syntax.h"

#include "rules/syntax.h"

namespace rdmaname {
namespace {

// udev's own limit.
constexpr std::size_t longest_line = 16384;

void skip_separators(std::string_view& rest) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t,"), rest.size()));
}

std::string take_operator(std::string_view& rest, const std::string& key) {
    rest = trim(rest);
    for (const std::string_view op : {"==", "!=", "+=", "-=", ":=", "="})
        if (rest.starts_with(op)) {
            rest = trim(rest.substr(op.size()));
            return std::string{op};
        }
    throw SyntaxError{quote(key) + " is not followed by an operator", ""};
}

std::string take_value(std::string_view& rest, const std::string& key) {
    // With e"..." only the escapes of a quote and a backslash are undone: no name or address holds another.
    const bool escapes = rest.starts_with("e\"");
    if (escapes || rest.starts_with("i\""))
        rest.remove_prefix(1);
    if (!rest.starts_with('"'))
        throw SyntaxError{"the value of " + quote(key) + " is not in double quotes", ""};
    std::string value;
    for (std::size_t i = 1; i < rest.size(); i++) {
        if (rest[i] == '"') {
            rest.remove_prefix(i + 1);
            return value;
        }
        if (rest.substr(i).starts_with("\\\"") || (escapes && rest.substr(i).starts_with("\\\\")))
            i++;
        value += rest[i];
    }
    throw SyntaxError{"the quote after " + quote(key) + " is not closed", ""};
}

UdevPair take_pair(std::string_view& rest) {
    if (rest.starts_with('#'))
        throw SyntaxError{"udev has no trailing comments", ""};
    UdevPair pair;
    pair.key = rest.substr(0, rest.find_first_of("{=!+-: \t"));
    rest.remove_prefix(pair.key.size());
    if (pair.key.empty() || !std::ranges::all_of(pair.key, [](char c) { return (c >= 'A' && c <= 'Z') || c == '_'; }))
        throw SyntaxError{quote(pair.key) + " is not a udev key", ""};
    if (rest.starts_with('{')) {
        const auto end = rest.find('}');
        if (end == std::string_view::npos)
            throw SyntaxError{"the brace after " + quote(pair.key) + " is not closed", ""};
        pair.attribute = rest.substr(1, end - 1);
        rest.remove_prefix(end + 1);
    }
    pair.op = take_operator(rest, pair.key);
    pair.value = take_value(rest, pair.key);
    return pair;
}

void parse_pairs(UdevLine& line) {
    try {
        if (line.text.size() > longest_line)
            throw SyntaxError{"it is longer than 16 KiB", ""};
        std::string_view rest = line.text;
        for (skip_separators(rest); !rest.empty(); skip_separators(rest))
            line.pairs.push_back(take_pair(rest));
    } catch (const SyntaxError& error) {
        line.pairs.clear();
        line.problem = error.what();
    }
}

} // namespace

bool UdevPair::pattern_matches(const std::string& text) const {
    const auto patterns = split(value, '|');
    return std::ranges::any_of(patterns, [&](std::string_view p) { return glob_matches(std::string{p}, text); });
}

std::string UdevPair::str() const {
    return key + (attribute.empty() ? "" : "{" + attribute + "}") + op + '"' + value + '"';
}

std::vector<UdevLine> parse_udev_rules(std::string_view text) {
    std::vector<UdevLine> lines;
    std::size_t number = 0;
    bool continued = false;
    for (auto physical : split(text, '\n')) {
        number++;
        physical.remove_prefix(std::min(physical.find_first_not_of(" \t"), physical.size()));
        if (physical.starts_with('#') || (physical.empty() && !continued))
            continue;
        if (!continued)
            lines.emplace_back().number = number;
        continued = physical.ends_with('\\');
        lines.back().text += physical.substr(0, physical.size() - (continued ? 1 : 0));
    }
    for (auto& line : lines)
        parse_pairs(line);
    return lines;
}

} // namespace rdmaname
