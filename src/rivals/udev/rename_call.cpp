#include "rivals/udev/rename_call.h"

#include "model/text.h"

#include <utility>

namespace rdmaname {

namespace {

using Command = std::vector<std::string>;

std::vector<Command> shell_commands(std::string_view line) {
    std::vector<Command> commands(1);
    bool in_word = false;
    char open_quote = '\0';
    for (const char c : line) {
        const bool ends_command = std::string_view{";&|()`\n"}.find(c) != std::string_view::npos;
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

} // namespace

std::vector<Command> split_commands(std::string_view line) {
    std::vector<Command> commands;
    for (auto& command : shell_commands(line)) {
        if (const std::string* script = shell_script(command)) {
            const auto inner = shell_commands(*script);
            commands.insert(commands.end(), inner.begin(), inner.end());
        } else {
            commands.push_back(std::move(command));
        }
    }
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

} // namespace rdmaname
