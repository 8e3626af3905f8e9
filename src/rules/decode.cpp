#include "rules/decode.h"

#include "model/text.h"
#include "rules/syntax_error.h"

#include <array>

namespace rdmaname {

namespace {

struct Replacement {
    std::string_view from;
    std::string_view to;
};

constexpr std::array replacements{
    Replacement{"\r\r\n", "\n"}, // CRLF converted twice
    Replacement{"\r\n", "\n"},
    Replacement{"\r", "\n"},
    Replacement{"\f", " "},
    Replacement{"\v", " "},
    Replacement{"\x1a", ""}, // the end-of-file mark of DOS
    Replacement{"\ufeff", ""},
    Replacement{"\u200b", ""},
    Replacement{"\u2060", ""},
    Replacement{"\u00a0", " "},
    Replacement{"\u2002", " "},
    Replacement{"\u2003", " "},
    Replacement{"\u2007", " "},
    Replacement{"\u2009", " "},
    Replacement{"\u202f", " "},
    Replacement{"\u3000", " "},
    Replacement{"\u2018", "'"},
    Replacement{"\u2019", "'"},
    Replacement{"\u201c", "\""},
    Replacement{"\u201d", "\""},
    Replacement{"\u201e", "\""},
    // The same in Windows-1252. These bytes never start a UTF-8 sequence.
    Replacement{"\xa0", " "},
    Replacement{"\x91", "'"},
    Replacement{"\x92", "'"},
    Replacement{"\x93", "\""},
    Replacement{"\x94", "\""},
};

// Characters past U+FFFF become '?': they can stand only in comments.
std::string from_utf16(std::string_view bytes, bool big_endian) {
    std::string text;
    for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
        const auto high = static_cast<unsigned char>(bytes[big_endian ? 0 : 1]);
        const auto low = static_cast<unsigned char>(bytes[big_endian ? 1 : 0]);
        const unsigned unit = high * 256U + low;
        if (unit < 0x80) {
            text += static_cast<char>(unit);
        } else if (unit >= 0xd800 && unit < 0xe000) {
            text += '?';
        } else {
            if (unit >= 0x800)
                text += static_cast<char>(0xe0 | unit >> 12);
            text += static_cast<char>((unit >= 0x800 ? 0x80 : 0xc0) | (unit >> 6 & 0x3f));
            text += static_cast<char>(0x80 | (unit & 0x3f));
        }
    }
    // "echo >>file" leaves a lone newline. Any other odd byte is a cut, which must not pass for a shorter rule.
    if (!bytes.empty() && bytes != "\n")
        throw SyntaxError{"the file is UTF-16 and ends in the middle of a character", "Save it again, as UTF-8."};
    return text;
}

std::string to_utf8(std::string_view bytes) {
    const bool two_bytes = bytes.size() >= 2;
    if (bytes.starts_with("\xff\xfe") || (two_bytes && bytes[0] != '\0' && bytes[1] == '\0'))
        return from_utf16(bytes, false);
    if (bytes.starts_with("\xfe\xff") || (two_bytes && bytes[0] == '\0' && bytes[1] != '\0'))
        return from_utf16(bytes, true);
    return std::string{bytes};
}

std::size_t plain_length(std::string_view text) {
    std::size_t length = 0;
    for (const char c : text) {
        if ((c < ' ' || c > '~') && c != '\n' && c != '\t')
            break;
        length++;
    }
    return length;
}

} // namespace

std::string decode_text(std::string_view bytes) {
    const std::string utf8 = to_utf8(bytes);
    if (utf8.find('\0') != std::string::npos)
        throw SyntaxError{"the file is not text: it has NUL bytes", "Save it as UTF-8, or move it out of the folder."};

    std::string text;
    text.reserve(utf8.size());
    for (std::string_view rest = utf8; !rest.empty();) {
        if (const std::size_t plain = plain_length(rest); plain > 0) {
            text += rest.substr(0, plain);
            rest.remove_prefix(plain);
            continue;
        }
        const auto* match = std::find_if(replacements.begin(), replacements.end(),
                                         [&](const Replacement& r) { return rest.starts_with(r.from); });
        const auto same = rest.substr(0, std::max<std::size_t>(1, utf8_length(rest)));
        const Replacement step = match != replacements.end() ? *match : Replacement{same, same};
        text += step.to;
        rest.remove_prefix(step.from.size());
    }
    return text;
}

} // namespace rdmaname
