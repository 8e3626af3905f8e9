#include "rules/words.h"

#include "model/text.h"
#include "rules/syntax_error.h"

namespace rdmaname {

namespace {

bool take(std::string_view& rest, std::string_view token) {
    const auto ahead = trim(rest);
    if (!ahead.starts_with(token))
        return false;
    rest = ahead.substr(token.size());
    return true;
}

std::string_view take_until(std::string_view& rest, std::string_view stops) {
    const auto text = rest.substr(0, rest.find_first_of(stops));
    rest.remove_prefix(text.size());
    return text;
}

std::string take_value(std::string_view& rest, const std::string& key) {
    rest = trim(rest);
    if (rest.starts_with('"') || rest.starts_with('\'')) {
        const auto end = rest.find(rest.front(), 1);
        if (end == std::string_view::npos)
            throw SyntaxError{"the quote after " + quote(key) + " is not closed", "Close it on the same line."};
        std::string value{rest.substr(1, end - 1)};
        rest.remove_prefix(end + 1);
        if (!rest.empty() && !is_blank(rest.front()) && rest.front() != ',' && rest.front() != '#')
            throw SyntaxError{"text follows the closing quote of " + quote(key), "Put the whole value in quotes."};
        return value;
    }
    const auto value = take_until(rest, " \t,#");
    if (value.empty())
        throw SyntaxError{"a value of " + quote(key) + " is missing",
                          "Give a value after '=' and after each comma; write \"\" for an empty one."};
    // With blanks allowed after '=' and ',', a forgotten value would otherwise swallow the next condition.
    if (value.find('=') != std::string_view::npos)
        throw SyntaxError{quote(key) + " is followed by " + quote(value) + " where a value should be",
                          "Separate conditions with blanks, not commas; put a value with '=' in quotes."};
    if (value.find_first_of("\"'") != std::string_view::npos)
        throw SyntaxError{"a quote stands inside the value " + quote(value), "Put the whole value in quotes."};
    return std::string{value};
}

Word take_word(std::string_view& rest) {
    Word word;
    word.key = take_until(rest, " \t=!#");
    if (word.key.empty())
        throw SyntaxError{"a key is missing before " + quote(rest), "Write a condition as key=value or key!=value."};
    word.negated = take(rest, "!=");
    if (!word.negated && !take(rest, "="))
        return word;
    if (rest.starts_with('='))
        throw SyntaxError{quote(word.key) + " is followed by '=='", "Write a single '='."};
    do
        word.values.push_back(take_value(rest, word.key));
    while (take(rest, ","));
    return word;
}

} // namespace

std::vector<Word> split_words(std::string_view line) {
    std::vector<Word> words;
    for (line = trim(line); !line.empty() && !line.starts_with('#'); line = trim(line))
        words.push_back(take_word(line));
    return words;
}

} // namespace rdmaname
