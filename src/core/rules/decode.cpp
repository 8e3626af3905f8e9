#include "rules/decode.h"

#include "model/text.h"
#include "rules/syntax.h"

#include <array>
#include <iconv.h>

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

// Windows tools write UTF-16, with or without a byte order mark. Our files start with ASCII, so a NUL gives it away.
// UCS-2 is built into glibc, where UTF-16 is a module that a static program cannot load. It lacks the characters past
// U+FFFF, which can stand only in comments and are dropped.
const char* wide_encoding_of(std::string_view bytes) {
    const bool two_bytes = bytes.size() >= 2;
    if (bytes.starts_with("\xff\xfe") || (two_bytes && bytes[0] != '\0' && bytes[1] == '\0'))
        return "UCS-2LE";
    if (bytes.starts_with("\xfe\xff") || (two_bytes && bytes[0] == '\0' && bytes[1] != '\0'))
        return "UCS-2BE";
    return nullptr;
}

std::string to_utf8(std::string bytes, const char* encoding) {
    // "echo >>file" leaves a lone newline. Any other odd byte is a cut, which must not pass for a shorter rule.
    if (bytes.size() % 2 != 0 && !bytes.ends_with('\n'))
        throw SyntaxError{"the file is UTF-16 and ends in the middle of a character", "Save it again, as UTF-8."};
    iconv_t converter = iconv_open("UTF-8//IGNORE", encoding);
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
        throw SyntaxError{"the file is UTF-16, which this C library cannot convert", "Save it as UTF-8."};
    std::string text(2 * bytes.size(), '\0');
    char* in = bytes.data();
    char* out = text.data();
    std::size_t in_left = bytes.size();
    std::size_t out_left = text.size();
    // It stops after each block in which it has dropped a character.
    for (std::size_t before = 0; in_left != before;) {
        before = in_left;
        iconv(converter, &in, &in_left, &out, &out_left);
    }
    iconv_close(converter);
    text.resize(text.size() - out_left);
    return text;
}

Replacement next_step(std::string_view text) {
    if (is_plain(text.front()))
        return {text.substr(0, 1), text.substr(0, 1)};
    for (const auto& replacement : replacements)
        if (text.starts_with(replacement.from))
            return replacement;
    const auto same = first_character(text).bytes;
    return {same, same};
}

} // namespace

std::string decode_text(std::string_view bytes) {
    const char* encoding = wide_encoding_of(bytes);
    const std::string utf8 = encoding ? to_utf8(std::string{bytes}, encoding) : std::string{bytes};
    if (utf8.find('\0') != std::string::npos)
        throw SyntaxError{"the file is not text: it has NUL bytes",
                          "Save it as UTF-8, or move it out of the directory."};

    std::string text;
    for (std::string_view rest = utf8; !rest.empty();) {
        const Replacement step = next_step(rest);
        text += step.to;
        rest.remove_prefix(step.from.size());
    }
    return text;
}

} // namespace rdmaname
