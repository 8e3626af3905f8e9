#include "rivals/search.h"

#include "rivals/scripts.h"
#include "rivals/udev/rename_call.h"
#include "rules/rule_files.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/image.h"

#include <sys/stat.h>

namespace rdmaname {

namespace {

// udev and systemd end a line at CR, LF, NUL, or any run of these without a repeat. They undo nothing else that an
// editor has done: a rule in UTF-16 or with curly quotes renames nothing.
std::string with_plain_line_ends(std::string_view bytes) {
    std::string text;
    std::string line_end;
    for (const char c : bytes) {
        const bool ends_line = c == '\r' || c == '\n' || c == '\0';
        if (!ends_line || contains(line_end, c) || contains(line_end, '\0'))
            line_end.clear();
        if (line_end.empty())
            text += ends_line ? '\n' : c;
        if (ends_line)
            line_end += c;
    }
    return text;
}

} // namespace

void RivalSearch::passed_over(const std::string& message) {
    unread_.push_back({Code::unreadable, Severity::warning, "", message, "A renamer in it would not be found."});
}

std::vector<std::string> RivalSearch::entries(const std::string& directory) {
    try {
        return list_directory(resolve_in(paths_.root, directory));
    } catch (const Failure& failure) {
        passed_over(failure.what());
        return {};
    }
}

std::map<std::string, std::string> RivalSearch::merged(const std::vector<std::string>& directories,
                                                       std::string_view suffix) {
    std::map<std::string, std::string> files;
    for (const auto& directory : directories)
        for (const auto& name : entries(directory))
            if (name.ends_with(suffix) && !name.starts_with('.'))
                files.try_emplace(name, directory + "/" + name);
    return files;
}

std::optional<std::string> RivalSearch::text_of(const std::string& path) {
    try {
        if (is_mask(paths_.root, path))
            return "";
        const auto bytes = read_file(resolve_in(paths_.root, path), largest_rule_file);
        return bytes ? std::optional{with_plain_line_ends(*bytes)} : std::nullopt;
    } catch (const Failure& failure) {
        passed_over(failure.what());
    }
    return "";
}

bool RivalSearch::script_renames(const std::string& path) {
    const auto [known, fresh] = scripts_.try_emplace(path, false);
    struct stat status {};
    const std::string file = fresh ? resolve_in(paths_.root, path) : "";
    // An argument may name a device, and opening one can have effects.
    if (!fresh || stat(file.c_str(), &status) < 0 || !S_ISREG(status.st_mode))
        return known->second;
    // Scripts keep the path of rdma_rename in a variable, and Azure's monitor only restarts the unit that renames.
    if (path.ends_with(".sh") || read_attribute(file).value_or("").starts_with("#!"))
        known->second = renames_rdma_devices(text_of(path).value_or(""), {"NAME_FIXED", "persistent_rdma_naming"});
    return known->second;
}

std::optional<std::string> RivalSearch::renaming_by(std::string_view command_line) {
    if (renames_rdma_devices(command_line))
        return "renames RDMA devices";
    for (const auto& command : split_commands(command_line))
        for (const auto& word : command)
            for (const auto& path :
                 word.starts_with('/') ? std::vector{word} : std::vector{"/usr/lib/udev/" + word, "/lib/udev/" + word})
                if ((word.starts_with('/') || &word == &command.front()) && script_renames(paths_.root + path))
                    return "runs " + printable(path) + ", which renames RDMA devices";
    return std::nullopt;
}

std::vector<Rival> find_rivals(const Paths& paths, Findings& unread) {
    RivalSearch search{paths, unread};
    auto rivals = rivals_in_udev_rules(search);
    for (auto& rival : rivals_in_units(search))
        rivals.push_back(std::move(rival));
    return rivals;
}

} // namespace rdmaname
