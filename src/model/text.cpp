#include "model/text.h"

#include <array>

namespace rdmaname {

std::string lower(std::string_view text) {
    std::string result{text};
    for (char& c : result)
        if (c >= 'A' && c <= 'Z')
            c = static_cast<char>(c - 'A' + 'a');
    return result;
}

std::string_view trim(std::string_view text) {
    while (!text.empty() && is_blank(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back()))
        text.remove_suffix(1);
    return text;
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

std::vector<std::string_view> words_of(std::string_view text) {
    std::vector<std::string_view> words;
    for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size())))
        words.push_back(text.substr(0, text.find_first_of(" \t\r\n")));
    return words;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
    std::string result;
    for (const auto& piece : pieces) {
        if (&piece != &pieces.front())
            result += separator;
        result += piece;
    }
    return result;
}

std::size_t utf8_length(std::string_view text) {
    const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0U; };
    const unsigned lead = byte(0);
    if (text.empty() || lead > 0xf4 || (lead >= 0x80 && lead < 0xc2))
        return 0;
    if (lead < 0x80)
        return 1;
    // Overlong forms, surrogates and code points past U+10FFFF.
    if ((lead == 0xe0 && byte(1) < 0xa0) || (lead == 0xed && byte(1) > 0x9f) || (lead == 0xf0 && byte(1) < 0x90) ||
        (lead == 0xf4 && byte(1) > 0x8f))
        return 0;
    const std::size_t length = 2U + (lead >= 0xe0 ? 1U : 0U) + (lead >= 0xf0 ? 1U : 0U);
    for (std::size_t i = 1; i < length; i++)
        if ((byte(i) & 0xc0) != 0x80)
            return 0;
    return length;
}

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const auto lead = static_cast<unsigned char>(text.front());
        const std::size_t length = utf8_length(text);
        const bool c1_control = length == 2 && lead == 0xc2 && static_cast<unsigned char>(text[1]) < 0xa0;
        if (length == 0 || lead < 0x20 || lead == 0x7f || c1_control) {
            result += "\\x" + hex(lead, 2);
            text.remove_prefix(1);
        } else {
            result += text.substr(0, length);
            text.remove_prefix(length);
        }
    }
    return result;
}

std::string quote(std::string_view text) {
    constexpr std::size_t longest = 80;
    return "'" + printable(text.substr(0, longest)) + (text.size() > longest ? "...'" : "'");
}

std::string shell_word(std::string_view text) {
    const auto plain = [](char c) { return is_letter(c) || is_digit(c) || has_text("_-+.,:/@%", {&c, 1}); };
    if (!text.empty() && std::all_of(text.begin(), text.end(), plain))
        return std::string{text};
    std::string word = "'";
    for (const char c : printable(text))
        word += c == '\'' ? "'\\''" : std::string{c};
    return word + "'";
}

std::string count_of(std::size_t count, std::string_view noun) {
    return std::to_string(count) + " " + std::string{noun} + (count == 1 ? "" : "s");
}

std::string hex(unsigned long long value, std::size_t width) {
    std::array<char, 16> digits{};
    const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value, 16).ptr;
    const auto length = static_cast<std::size_t>(end - digits.data());
    return std::string(width - std::min(width, length), '0').append(digits.data(), length);
}

bool natural_less(std::string_view a, std::string_view b) {
    const auto key = [](std::string_view text) {
        constexpr std::size_t widest = 64;
        std::string padded;
        for (std::size_t i = 0; i < text.size(); i++) {
            if (is_digit(text[i]) && (i == 0 || !is_digit(text[i - 1]))) {
                const std::size_t digits = std::min(text.find_first_not_of("0123456789", i), text.size()) - i;
                padded.append(widest - std::min(widest, digits), '0');
            }
            padded += text[i];
        }
        return std::pair{padded, text};
    };
    return key(a) < key(b);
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
