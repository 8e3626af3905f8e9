#include "init/paragraph.h"

#include "model/text.h"

namespace rdmaname {

namespace {

std::string comment_lines(const std::string& comment) {
    constexpr std::size_t width = 100;
    std::string text;
    std::string line = "#";
    for (const auto word : words_of(comment)) {
        if (line.size() + word.size() >= width)
            text += std::exchange(line, "#") + "\n";
        line += " " + std::string{word};
    }
    return text + line + "\n";
}

} // namespace

std::string render(const Paragraphs& paragraphs, const std::string& conditions) {
    std::string text;
    for (const auto& [comments, line, is_offered] : paragraphs) {
        text += "\n";
        for (const auto& comment : comments)
            text += comment_lines(comment);
        if (!line.empty())
            text += (is_offered ? "#" : "") + line + (conditions.empty() ? "" : " ") + conditions + "\n";
    }
    return text;
}

} // namespace rdmaname
