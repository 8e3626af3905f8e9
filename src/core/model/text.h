// Small operations on ASCII text. None depends on the locale.
#pragma once

#include "model/lists.h"

#include <charconv>
#include <concepts>
#include <cstdint>
#include <fmt/format.h>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace rdmaname {

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

constexpr bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// Printable ASCII.
constexpr bool is_plain(char c) {
    return c >= ' ' && c <= '~';
}

constexpr bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

constexpr std::string_view all_blanks = " \t\r\n";
// All that a shell, modprobe or libibverbs takes for a blank within a line.
constexpr std::string_view shell_blanks = " \t";

std::string lower(std::string_view text);
std::string_view trim(std::string_view text, std::string_view blanks = all_blanks);

constexpr bool has_text(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

// Empty pieces are kept, so there is always at least one.
std::vector<std::string_view> split(std::string_view text, char separator);
// The same, but a separator in square brackets belongs to a glob or a range: "a[1,2],b" has two pieces.
std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator);
// The pieces between blanks; none is empty.
std::vector<std::string_view> words_of(std::string_view text, std::string_view blanks = all_blanks);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

// The first character of UTF-8 text. A byte that starts none comes alone, with no code point.
struct Character {
    std::string_view bytes;
    std::optional<char32_t> code_point;
};
Character first_character(std::string_view text);

// Untrusted text made safe for a terminal or a log. Control codes, broken UTF-8, and characters that are invisible or
// turn the direction of the text become \xNN.
std::string printable(std::string_view text);
// Untrusted text inside a message: printable, in quotes, and cut if it is long.
std::string quote(std::string_view text);

// Untrusted text as one word of a shell command. It is printable, so a control code does not survive.
std::string shell_word(std::string_view text);

// "1 device", "2 devices".
std::string count_of(std::size_t count, std::string_view noun);

// "a, b or c", with "or" as the conjunction. Past eight it says how many more there are.
std::string list_in_words(std::vector<std::string> items, std::string_view conjunction = "and");
std::vector<std::string> numbers_as_text(const std::vector<unsigned>& numbers);
// Unlike std::hash, this hash is the same in every release.
std::uint64_t fnv1a(std::string_view text);

std::string_view base_name(std::string_view path);
std::string_view directory_name(std::string_view path);

// "mlx5_ib0" gives "mlx5_ib" and "0".
std::pair<std::string, std::string> split_number(const std::string& name);

bool has_wildcard(std::string_view glob);
bool glob_matches(const std::string& glob, const std::string& text);

// Runs of digits compare as numbers: mlx5_ib2 comes before mlx5_ib10.
bool natural_less(const std::string& a, const std::string& b);

template <std::unsigned_integral T>
std::optional<T> parse_number(std::string_view text, int base = 10) {
    T value{};
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value, base);
    if (error != std::errc{} || stop != end)
        return std::nullopt;
    return value;
}

// "node3" with the stem "node" gives 3.
inline std::optional<unsigned> number_after(std::string_view stem, std::string_view text) {
    return text.starts_with(stem) ? parse_number<unsigned>(text.substr(stem.size())) : std::nullopt;
}

// `names` is in the order of the enumerators.
template <typename Enum, typename Names>
std::optional<Enum> parse_enum(const Names& names, std::string_view text) {
    const auto found = std::find(names.begin(), names.end(), text);
    return found == names.end() ? std::nullopt : std::optional{static_cast<Enum>(found - names.begin())};
}

// For the functions that list a type's fields once for both reading and writing.
template <typename T, typename Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

} // namespace rdmaname
