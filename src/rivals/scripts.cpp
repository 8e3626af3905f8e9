#include "rivals/scripts.h"

#include "model/text.h"
#include "rivals/udev/rename_call.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace rdmaname {

namespace {

using Words = std::vector<std::string_view>;

// Without comments, and with continued lines joined.
std::vector<std::string> logical_lines(std::string_view script) {
    std::vector<std::string> lines(1);
    for (const auto line : split(script, '\n')) {
        lines.back() += trim(line).starts_with('#') ? "" : trim(line);
        if (lines.back().ends_with('\\'))
            lines.back().back() = ' ';
        else
            lines.emplace_back();
    }
    return lines;
}

bool only_prints(const std::vector<std::string>& command) {
    constexpr std::array keywords{"then", "else", "do", "{"};
    constexpr std::array printers{"echo", "printf", "logger", "log", "info", "warn", "error", "die", "fail"};
    const auto program = std::ranges::find_if(command, [&](const auto& word) { return !contains(keywords, word); });
    return program != command.end() && (contains(printers, *program) || program->starts_with("log_"));
}

// What a command line may hand to `rdma`, whether through eval, an array, a variable or a function.
std::vector<std::string> phrases_of(const std::string& line) {
    const auto commands = split_commands(line);
    const bool feeds_a_shell = has_text(line, "| sh") || has_text(line, "| bash") || has_text(line, "| rdma");
    std::vector<std::string> phrases;
    for (const auto& command : commands)
        if (feeds_a_shell || !only_prints(command))
            phrases.push_back(join(command, " "));
    return phrases;
}

// "dev set DEVICE name", or a "dev set" whose attribute comes from elsewhere.
enum class Setter { none, of_something, of_name };

Setter setter_in(const Words& words) {
    constexpr std::array other_attributes{"netns", "adaptive-moderation"};
    for (auto set = words.begin(); (set = std::find(set, words.end(), "set")) != words.end(); ++set) {
        if (set == words.begin() || (set[-1] != "dev" && set[-1] != "device"))
            continue;
        if (std::find(set, words.end(), "name") != words.end())
            return Setter::of_name;
        if (std::find_first_of(set, words.end(), other_attributes.begin(), other_attributes.end()) == words.end())
            return Setter::of_something;
    }
    return Setter::none;
}

// Whether "name" is an argument there, and neither a variable nor that of `ip link`.
bool passes_name(const std::string& phrase) {
    constexpr std::array other_uses{"for", "read", "local", "declare", "link"};
    const Words words = words_of(phrase);
    return (contains(words, "name") || phrase.ends_with("=name")) &&
           std::ranges::find_first_of(words, other_uses) == words.end();
}

} // namespace

bool renames_rdma_devices(std::string_view script, std::initializer_list<std::string_view> signs) {
    const auto has_a_sign = [&](std::string_view text) {
        return std::ranges::any_of(signs, [&](std::string_view sign) { return has_text(text, sign); });
    };
    if (!has_text(lower(script), "rdma") && !has_a_sign(script))
        return false;
    bool sets_something = false;
    bool says_name = false;
    for (const auto& line : logical_lines(script))
        for (const auto& phrase : phrases_of(line)) {
            const Words words = words_of(phrase, " \t=,[]'\"\\");
            const Setter setter = setter_in(words);
            if (setter == Setter::of_name || has_a_sign(phrase) ||
                std::ranges::any_of(find_rename_calls(phrase), &RenameCall::renames))
                return true;
            sets_something = sets_something || setter == Setter::of_something;
            says_name = says_name || passes_name(phrase);
        }
    return sets_something && says_name;
}

} // namespace rdmaname
