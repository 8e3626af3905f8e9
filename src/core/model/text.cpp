#include "model/text.h"

#include <array>
#include <cstring>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <locale>

namespace rdmaname {

std::string lower(std::string_view text) {
    std::string result{text};
    for (char& c : result)
        if (c >= 'A' && c <= 'Z')
            c = static_cast<char>(c - 'A' + 'a');
    return result;
}

std::string_view trim(std::string_view text, std::string_view blanks) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (;;) {
        const auto end = text.find(separator);
        pieces.push_back(text.substr(0, end));
        if (end == std::string_view::npos)
            return pieces;
        text.remove_prefix(end + 1);
    }
}

std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    std::size_t start = 0;
    for (std::size_t at = 0, depth = 0; at < text.size(); at++) {
        depth = text[at] == '[' ? depth + 1 : text[at] == ']' && depth > 0 ? depth - 1 : depth;
        if (text[at] == separator && depth == 0) {
            pieces.push_back(text.substr(start, at - start));
            start = at + 1;
        }
    }
    pieces.push_back(text.substr(start));
    return pieces;
}

std::vector<std::string_view> words_of(std::string_view text, std::string_view blanks) {
    std::vector<std::string_view> words;
    for (auto start = text.find_first_not_of(blanks); start != std::string_view::npos;
         start = text.find_first_not_of(blanks, start + words.back().size()))
        words.push_back(text.substr(start, text.find_first_of(blanks, start) - start));
    return words;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
    return fmt::format("{}", fmt::join(pieces, separator));
}

Character first_character(std::string_view text) {
    static const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
    const auto* begin = reinterpret_cast<const char8_t*>(text.data());
    const char8_t* end = begin;
    char32_t code_point = 0;
    char32_t* written = &code_point;
    std::mbstate_t state{};
    utf8.in(state, begin, begin + text.size(), end, &code_point, &code_point + 1, written);
    // libstdc++ before 14 lets surrogates through.
    if (written == &code_point || (code_point >= 0xd800 && code_point <= 0xdfff))
        return {text.substr(0, 1), std::nullopt};
    return {text.substr(0, static_cast<std::size_t>(end - begin)), code_point};
}

std::string printable(std::string_view text) {
    constexpr std::array<std::pair<char32_t, char32_t>, 10> unsafe{{{0, 0x1f},
                                                                    {0x7f, 0x9f},
                                                                    {0xad, 0xad},
                                                                    {0x61c, 0x61c},
                                                                    {0x200b, 0x200f},
                                                                    {0x2028, 0x202e},
                                                                    {0x2060, 0x206f},
                                                                    {0xfeff, 0xfeff},
                                                                    {0xfff9, 0xfffb},
                                                                    {0xe0000, 0xe007f}}};
    if (std::ranges::all_of(text, is_plain))
        return std::string{text};
    std::string result;
    while (!text.empty()) {
        const Character next = first_character(text);
        const auto holds_it = [&](const auto& range) {
            return next.code_point >= range.first && next.code_point <= range.second;
        };
        const bool safe = next.code_point && std::ranges::none_of(unsafe, holds_it);
        for (const char byte : next.bytes)
            result += safe ? std::string{byte} : fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
        text.remove_prefix(next.bytes.size());
    }
    return result;
}

std::string quote(std::string_view text) {
    constexpr std::size_t longest = 80;
    return "'" + printable(text.substr(0, longest)) + (text.size() > longest ? "...'" : "'");
}

std::string shell_word(std::string_view text) {
    const auto plain = [](char c) { return is_letter(c) || is_digit(c) || has_text("_-+.,:/@%", {&c, 1}); };
    if (!text.empty() && std::ranges::all_of(text, plain))
        return std::string{text};
    std::string word = "'";
    for (const char c : printable(text))
        word += c == '\'' ? "'\\''" : std::string{c};
    return word + "'";
}

std::string count_of(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string list_in_words(std::vector<std::string> items, std::string_view conjunction) {
    constexpr std::size_t most = 8;
    if (items.size() < 2)
        return join(items, "");
    const std::string last = items.size() > most ? fmt::format("{} more", items.size() - most + 1) : items.back();
    items.resize(std::min(items.size(), most) - 1);
    return join(items, ", ") + " " + std::string{conjunction} + " " + last;
}

std::vector<std::string> numbers_as_text(const std::vector<unsigned>& numbers) {
    return mapped(numbers, [](unsigned number) { return std::to_string(number); });
}

std::uint64_t fnv1a(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char c : text)
        hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    return hash;
}

bool has_wildcard(std::string_view glob) {
    return glob.find_first_of("*?[") != std::string_view::npos;
}

bool glob_matches(const std::string& glob, const std::string& text) {
    return glob == text || (has_wildcard(glob) && fnmatch(glob.c_str(), text.c_str(), 0) == 0);
}

bool natural_less(const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
}

std::string_view base_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

std::string_view directory_name(std::string_view path) {
    const auto slash = path.rfind('/');
    return slash == std::string_view::npos ? "." : path.substr(0, slash);
}

std::pair<std::string, std::string> split_number(const std::string& name) {
    const auto digits = name.find_last_not_of("0123456789") + 1;
    return {name.substr(0, digits), name.substr(digits)};
}

} // namespace rdmaname
