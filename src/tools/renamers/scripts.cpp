#include "renamers/scripts.h"

#include "model/finding.h"
#include "model/text.h"

#include <array>
#include <climits>

namespace rdmaname {
namespace {

using Command = std::vector<std::string>;

std::vector<Command> shell_commands(std::string_view line) {
    std::vector<Command> commands(1);
    bool in_word = false;
    char open_quote = '\0';
    for (const char c : line) {
        const bool ends_command = has_text(";&|()`\n", {&c, 1});
        if (open_quote == '\0' && c == '#' && !in_word)
            break;
        if (open_quote == '\0' && (is_blank(c) || ends_command)) {
            in_word = false;
            if (ends_command && !commands.back().empty())
                commands.emplace_back();
            continue;
        }
        if (!std::exchange(in_word, true))
            commands.back().emplace_back();
        if (open_quote == '\0' ? c == '\'' || c == '"' : c == open_quote)
            open_quote = open_quote == '\0' ? c : '\0';
        else
            commands.back().back() += c;
    }
    if (commands.back().empty())
        commands.pop_back();
    return commands;
}

const std::string* shell_script(const Command& command) {
    const auto program = base_name(command.front());
    if (program != "sh" && program != "bash" && program != "dash")
        return nullptr;
    for (std::size_t i = 1; i + 1 < command.size() && command[i].starts_with('-'); i++)
        if (command[i].ends_with('c'))
            return &command[i + 1];
    return nullptr;
}

// iproute2 takes any prefix of a word.
bool abbreviates(std::string_view word, std::string_view full) {
    return !word.empty() && full.starts_with(word);
}

std::optional<RenameCall> call_at(const Command& command, std::size_t position) {
    const auto program = base_name(command[position]);
    if (program != "rdma" && program != "rdma_rename" && program != "rdmaname-udev")
        return std::nullopt;
    constexpr std::size_t most_arguments = 5;
    Command arguments;
    for (std::size_t i = position + 1; i < std::min(command.size(), position + 4 * most_arguments); i++)
        if (!command[i].starts_with('-'))
            arguments.push_back(command[i]);
    const std::size_t given = arguments.size();
    arguments.resize(most_arguments);

    if (program != "rdma")
        return given > 0 ? std::optional{RenameCall{arguments[0], arguments[1], arguments[2]}} : std::nullopt;
    if (abbreviates(arguments[0], "device") && abbreviates(arguments[1], "set") && abbreviates(arguments[3], "name"))
        return RenameCall{arguments[2], "NAME_FIXED", arguments[4]};
    return std::nullopt;
}

using Words = std::vector<std::string_view>;

constexpr std::array keywords{"if", "then", "elif", "else", "while", "until", "do", "{", "!", "exec", "sudo", "nohup"};

// Whether the command only prints its arguments, or treats them as files, interfaces or units that it does not start.
bool runs_nothing(const Command& command) {
    static const auto programs =
        words_of("echo printf logger log info warn error die fail [ [[ test rm cp mv ln ls chmod chown grep cat nmcli");
    const auto program = std::ranges::find_if(command, [&](const auto& word) { return !contains(keywords, word); });
    if (program == command.end())
        return false;
    if (base_name(*program) == "systemctl")
        return std::ranges::none_of(command,
                                    [](const auto& word) { return word.ends_with("start") || word == "enable"; });
    return contains(programs, base_name(*program)) || program->starts_with("log_");
}

// What a command line may hand to `rdma`, whether through eval, an array, a variable or a function.
std::vector<std::string> phrases_of(const std::string& line) {
    const auto commands = split_commands(line);
    const bool feeds_a_shell = has_text(line, "| sh") || has_text(line, "| bash") || has_text(line, "| rdma");
    std::vector<std::string> phrases;
    for (const auto& command : commands)
        if (feeds_a_shell || !runs_nothing(command))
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

// Whether the phrase passes "name" as an argument, and not as a shell variable or to `ip link`.
bool passes_name(const std::string& phrase) {
    constexpr std::array other_uses{"for", "read", "local", "declare", "link"};
    const Words words = words_of(phrase);
    return (contains(words, "name") || phrase.ends_with("=name")) &&
           std::ranges::find_first_of(words, other_uses) == words.end();
}

} // namespace

std::vector<std::string> logical_lines(std::string_view script) {
    std::vector<std::string> lines;
    std::string joined;
    for (const auto line : split(script, '\n')) {
        joined += trim(line).starts_with('#') ? "" : trim(line);
        const bool goes_on = joined.ends_with('\\');
        if (goes_on)
            joined.back() = ' ';
        lines.push_back(goes_on ? "" : std::exchange(joined, ""));
    }
    return lines;
}

std::vector<Command> split_commands(std::string_view line) {
    std::vector<Command> commands;
    for (auto& command : shell_commands(line))
        if (const std::string* script = shell_script(command))
            append(commands, shell_commands(*script));
        else
            commands.push_back(std::move(command));
    return commands;
}

std::vector<RenameCall> find_rename_calls(std::string_view line) {
    std::vector<RenameCall> calls;
    for (const auto& command : split_commands(line))
        for (std::size_t position = 0; position < command.size(); position++)
            if (auto call = call_at(command, position)) {
                calls.push_back(std::move(*call));
                break;
            }
    return calls;
}

bool only_renames(std::string_view line) {
    // The "1" is what is left of "2>&1".
    const std::vector<std::string_view> harmless{"sleep", "true", ":", "logger", "1"};
    std::size_t calls = 0;
    for (const auto& command : split_commands(line)) {
        if (call_at(command, command.front() == "exec" && command.size() > 1 ? 1 : 0))
            calls++;
        else if (!contains(harmless, base_name(command.front())))
            return false;
    }
    return calls == 1;
}

std::vector<RunPath> paths_run_by(std::string_view line, std::string directory) {
    // In a crontab the command follows the user.
    constexpr std::array starters{".", "source", "sh", "bash", "root"};
    std::vector<RunPath> paths;
    // A bare "*" is more often a pattern of `case` or an operand, so it is not expanded.
    const auto add = [&](std::initializer_list<std::string> files) {
        for (const auto& file : files)
            paths.push_back(base_name(file) == "*.sh" ? RunPath{std::string{directory_name(file)}, "*.sh"}
                                                      : RunPath{file});
    };
    for (const auto& command : split_commands(line))
        for (std::size_t i = runs_nothing(command) ? command.size() : 0; i < command.size(); i++) {
            const std::string word = command[i].substr(command[i].rfind('=') + 1);
            const auto before = i == 0 ? "exec" : base_name(command[i - 1]);
            // What stands before the slash in "$(dirname "$0")/x" or "$HERE/x" is taken for the script's own directory.
            if (before == "cd" && word.starts_with('/'))
                directory = word;
            else if (before == "run-parts" && !word.starts_with("/etc/cron."))
                paths.push_back({word, "*"});
            else if (const auto slash = word.find('/', word.find_last_of(")}") + 1); slash != std::string::npos)
                add({word, directory + "/" + word.substr(word.starts_with('$') ? slash : 0)});
            else if (word.ends_with(".sh") || contains(starters, before) || contains(keywords, before))
                add({directory + "/" + word, "/usr/local/sbin/" + word, "/usr/local/bin/" + word});
        }
    std::erase_if(paths, [](const RunPath& run) { return !run.path.starts_with('/') || run.path.size() > PATH_MAX; });
    return paths;
}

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
