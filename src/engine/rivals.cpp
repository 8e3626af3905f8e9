#include "engine/rivals.h"

#include "engine/guard.h"
#include "rules/decode.h"
#include "rules/rule_files.h"
#include "rules/syntax_error.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/image.h"
#include "udevrules/rename_call.h"
#include "udevrules/syntax.h"

#include <sys/stat.h>

namespace rdmaname {

namespace {

bool calls_renamer(std::string_view command) {
    const auto calls = find_rename_calls(command);
    return std::any_of(calls.begin(), calls.end(), [](const RenameCall& call) { return call.renames(); });
}

// Scripts keep the path of rdma_rename in a variable, and Azure's monitor only restarts the unit that renames.
bool script_line_renames(std::string_view line) {
    const auto has = [&](std::string_view word) { return line.find(word) != std::string_view::npos; };
    if (trim(line).starts_with('#') || !(has("rdma") || has("NAME_")))
        return false;
    return has("NAME_FIXED") || has("persistent_rdma_naming") || calls_renamer(line);
}

bool skips_our_devices(const UdevLine& line, bool jumps) {
    return std::any_of(line.pairs.begin(), line.pairs.end(), [&](const UdevPair& pair) {
        return pair.key == "ENV" && pair.attribute == "RDMANAME_RULE" && pair.is_match() &&
               (pair.pattern_matches("/file:1") == (pair.op == "==")) == jumps;
    });
}

class Search {
public:
    Search(const Paths& paths, Findings& unread) : paths_{paths}, unread_{unread} {}

    void udev_rules() {
        std::vector<std::string> directories{paths_.udev_admin_rules, paths_.udev_run + "/rules.d"};
        directories.insert(directories.end(), paths_.udev_vendor_rules.begin(), paths_.udev_vendor_rules.end());
        for (const auto& [name, path] : merged(directories, ".rules")) {
            // The guard covers rdma-core's own file, but not an admin's in its place.
            const bool guarded = name == guarded_rule && contains(paths_.udev_vendor_rules, directory_name(path));
            if (!guarded && name != "59-rdmaname.rules")
                udev_file(path);
        }
    }

    void units() {
        std::set<std::string> wanted;
        for (const auto& directory : paths_.units)
            for (const auto& name : entries(directory))
                if (name.ends_with(".wants") || name.ends_with(".requires"))
                    for (const auto& link : entries(directory + "/" + name))
                        wanted.insert(link.substr(0, std::min(link.find('@'), link.rfind('.'))));

        for (const auto& [name, path] : merged(paths_.units, ".service")) {
            if (name.starts_with("rdmaname") || is_mask(paths_.root, path))
                continue;
            // A timer or a path unit of the same name starts it too.
            const bool enabled = wanted.contains(name.substr(0, std::min(name.find('@'), name.rfind('.'))));
            std::vector<std::string> drop_ins;
            for (const auto& directory : paths_.units)
                drop_ins.push_back(directory + "/" + name + ".d");
            bool found = unit_file(path, name, enabled);
            for (const auto& [drop_in_name, drop_in] : merged(drop_ins, ".conf"))
                found = found || unit_file(drop_in, name, enabled);
        }
    }

    std::vector<Rival> finish() { return std::move(rivals_); }

private:
    void passed_over(const std::string& message) {
        unread_.push_back({"unreadable", Severity::warning, "", message, "A renamer in it would not be found."});
    }

    std::vector<std::string> entries(const std::string& directory) {
        try {
            return list_directory(resolve_in(paths_.root, directory));
        } catch (const Failure& failure) {
            passed_over(failure.what());
            return {};
        }
    }

    // By name; the first directory wins.
    std::map<std::string, std::string> merged(const std::vector<std::string>& directories, std::string_view suffix) {
        std::map<std::string, std::string> files;
        for (const auto& directory : directories)
            for (const auto& name : entries(directory))
                if (name.ends_with(suffix) && !name.starts_with('.'))
                    files.try_emplace(name, directory + "/" + name);
        return files;
    }

    std::optional<std::string> text_of(const std::string& path) {
        try {
            if (is_mask(paths_.root, path))
                return "";
            if (const auto bytes = read_file(resolve_in(paths_.root, path), largest_rule_file))
                return decode_text(*bytes);
            return std::nullopt;
        } catch (const Failure& failure) {
            passed_over(failure.what());
        } catch (const SyntaxError& error) {
            passed_over(printable(path) + ": " + error.what());
        }
        return "";
    }

    bool script_renames(const std::string& path) {
        const auto [known, fresh] = scripts_.try_emplace(path, false);
        struct stat status {};
        const std::string file = fresh ? resolve_in(paths_.root, path) : "";
        // An argument may name a device, and opening one can have effects.
        if (!fresh || stat(file.c_str(), &status) < 0 || !S_ISREG(status.st_mode))
            return known->second;
        if (path.ends_with(".sh") || read_attribute(file).value_or("").starts_with("#!")) {
            const std::string text = text_of(path).value_or("");
            const auto lines = split(text, '\n');
            known->second = std::any_of(lines.begin(), lines.end(), script_line_renames);
        }
        return known->second;
    }

    // How the command renames, if it does.
    std::optional<std::string> renaming_by(std::string_view command_line) {
        if (calls_renamer(command_line))
            return "renames RDMA devices";
        for (const auto& command : split_commands(command_line))
            for (const auto& word : command)
                for (const auto& path : word.starts_with('/')
                                            ? std::vector{word}
                                            : std::vector{"/usr/lib/udev/" + word, "/lib/udev/" + word})
                    if ((word.starts_with('/') || &word == &command.front()) && script_renames(paths_.root + path))
                        return "runs " + printable(path) + ", which renames RDMA devices";
        return std::nullopt;
    }

    void udev_file(const std::string& path) {
        const auto text = text_of(path);
        if (!text) {
            passed_over(printable(path) + " is a link that leads nowhere");
            return;
        }
        std::optional<std::string> skipped_until;
        std::vector<std::pair<std::size_t, std::string>> found;
        for (const auto& line : parse_udev_rules(*text)) {
            if (const UdevPair* label = line.find("LABEL"); label && label->value == skipped_until)
                skipped_until.reset();
            if (const UdevPair* jump = line.find("GOTO");
                jump && line.pairs.size() == 2 && skips_our_devices(line, true))
                skipped_until = jump->value;
            for (const auto& pair : line.pairs)
                if (pair.runs() && !skipped_until && !skips_our_devices(line, false))
                    if (auto how = renaming_by(pair.value))
                        found.emplace_back(line.number, std::move(*how));
        }
        if (found.empty())
            return;
        const std::string where = printable(path) + ":" + std::to_string(found.front().first);
        const std::string more = found.size() > 1 ? " (and " + count_of(found.size() - 1, "more line") + ")" : "";
        rivals_.push_back(
            {where,
             {"rival", Severity::error, "", where + " " + found.front().second + more,
              "Translate the file with 'rdmaname import', then remove these lines. To keep them for other "
              "devices, add ENV{RDMANAME_RULE}==\"\" to each, in a file that sorts after 59-."}});
    }

    bool unit_file(const std::string& path, const std::string& unit, bool enabled) {
        const std::string text = text_of(path).value_or("");
        std::size_t number = 0;
        std::string logical;
        for (const auto physical : split(text, '\n')) {
            number++;
            logical += trim(physical);
            if (logical.ends_with('\\')) {
                logical.back() = ' ';
                continue;
            }
            const std::string line = std::exchange(logical, "");
            const auto command = line.find_first_not_of("=-+!@: ", line.find('='));
            if (!line.starts_with("Exec") || command == std::string::npos)
                continue;
            if (const auto how = renaming_by(line.substr(command))) {
                const std::string where = printable(path) + ":" + std::to_string(number);
                rivals_.push_back({where,
                                   {"rival", enabled ? Severity::error : Severity::warning, "",
                                    where + " " + *how + (enabled ? "" : "; the unit is not enabled"),
                                    "Run 'systemctl disable --now " + printable(unit) +
                                        "', the same for any timer that starts it, and delete or mask the unit."}});
                return true;
            }
        }
        return false;
    }

    const Paths& paths_;
    Findings& unread_;
    std::map<std::string, bool> scripts_;
    std::vector<Rival> rivals_;
};

} // namespace

std::vector<Rival> find_rivals(const Paths& paths, Findings& unread) {
    Search search{paths, unread};
    search.udev_rules();
    search.units();
    return search.finish();
}

} // namespace rdmaname
