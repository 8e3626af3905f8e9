#include "renamers/search.h"

#include "admin/file_search.h"
#include "engine/guard.h"
#include "renamers/scripts.h"
#include "renamers/udev_syntax.h"
#include "rules/parser.h"
#include "system/failure.h"
#include "system/files.h"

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

// Reads the files of a host or an image. A udev file or a unit that it cannot read becomes a finding in `unread`.
class RenamerSearch : public FileSearch {
public:
    RenamerSearch(const Paths& paths, Findings& unread) : FileSearch{paths.root}, paths_{paths}, unread_{unread} {}

    const Paths& paths() const { return paths_; }

    void passed_over(const std::string& message) {
        unread_.push_back({Code::unreadable, Severity::warning, "", message, "A renamer in it would not be found."});
    }

    // Maps each file name to its path. The first directory wins.
    std::map<std::string, std::string> files_by_name(const std::vector<std::string>& directories,
                                                     std::string_view suffix) {
        std::map<std::string, std::string> files;
        for (const auto& directory : directories)
            for (const auto& name : entries(directory))
                if (name.ends_with(suffix) && !name.starts_with('.'))
                    files.try_emplace(name, directory + "/" + name);
        return files;
    }

    // Returns the text as udev or systemd would read it, or nothing if there is no such file.
    std::optional<std::string> text_of(const std::string& path) {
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

    // Says how the command renames devices, itself or through a script. Returns nothing if it does not.
    std::optional<std::string> renaming_by(std::string_view command_line, const std::string& directory) {
        if (renames_rdma_devices(command_line))
            return "renames RDMA devices";
        const std::string script = renaming_script(command_line, directory, 0);
        return script.empty() ? std::nullopt
                              : std::optional{"runs " + printable(script) + ", which renames RDMA devices"};
    }

private:
    // The script that renames, among those that the command line runs and those that they run. Empty if there is none.
    std::string renaming_script(std::string_view command_line, const std::string& directory, unsigned depth) {
        constexpr unsigned deepest = 32;
        for (const auto& run : paths_run_by(command_line, directory)) {
            if (depth == deepest || scripts_.size() == most_paths) {
                stop_at(depth == deepest ? count_of(deepest, "nested script") : count_of(most_paths, "path"));
                break;
            }
            const auto [known, fresh] = scripts_.try_emplace(run);
            if (fresh)
                known->second = run.glob.empty() ? search_script(run.path, depth) : search_directory(run, depth);
            if (!known->second.empty())
                return known->second;
        }
        return "";
    }

    std::string search_directory(const RunPath& run, unsigned depth) {
        for (const auto& name : entries(paths_.root + run.path))
            if (glob_matches(run.glob, name))
                if (auto found = search_script(run.path + "/" + name, depth); !found.empty())
                    return found;
        return "";
    }

    std::string search_script(const std::string& path, unsigned depth) {
        const std::string file = locate(paths_.root + path);
        // Any other file may be sourced, unless it is a log or the like, or a secret that this user cannot read.
        const bool is_script = path.ends_with(".sh") || is_file(file, 0111);
        if (!is_file(file) || !(is_script || (is_searched(file) && access(file.c_str(), R_OK) == 0)))
            return "";
        const std::string script = text(file);
        const std::string directory{directory_name(file).substr(paths_.root.size())};
        // Scripts keep the path of rdma_rename in a variable, and Azure's monitor only restarts the unit that renames.
        const bool is_code = is_script || script.starts_with("#!");
        if (is_code ? renames_rdma_devices(script, {"NAME_FIXED", "persistent_rdma_naming"})
                    : renames_rdma_devices(script))
            return file.substr(paths_.root.size());
        for (const auto& line : logical_lines(is_code ? script : ""))
            if (auto found = renaming_script(line, directory, depth + 1); !found.empty())
                return found;
        return "";
    }

    const Paths& paths_;
    Findings& unread_;
    std::map<RunPath, std::string> scripts_; // what renaming_script() gives for each
};

enum class Devices { ours, others };

bool is_only_for(Devices devices, const UdevLine& line) {
    return std::ranges::any_of(line.pairs, [&](const UdevPair& pair) {
        return pair.key == "ENV" && pair.attribute == "RDMANAME_RULE" && pair.is_match() &&
               (pair.pattern_matches("/file:1") == (pair.op == "==")) == (devices == Devices::ours);
    });
}

void search_udev_file(RenamerSearch& search, const std::string& path, std::vector<Renamer>& renamers) {
    const auto text = search.text_of(path);
    if (!text) {
        search.passed_over(printable(path) + " is a link that leads nowhere");
        return;
    }
    const std::string udev_programs =
        exists(search.locate(search.paths().root + "/lib/udev")) ? "/lib/udev" : "/usr/lib/udev";
    std::optional<std::string> skipped_until;
    std::vector<std::pair<std::size_t, std::string>> found;
    for (const auto& line : parse_udev_rules(*text)) {
        if (const UdevPair* label = line.find("LABEL"); label && label->value == skipped_until)
            skipped_until.reset();
        if (const UdevPair* jump = line.find("GOTO");
            jump && line.pairs.size() == 2 && is_only_for(Devices::ours, line))
            skipped_until = jump->value;
        for (const auto& pair : line.pairs)
            if (pair.runs() && !skipped_until && !is_only_for(Devices::others, line))
                if (auto how = search.renaming_by(pair.value, udev_programs))
                    found.emplace_back(line.number, std::move(*how));
    }
    if (found.empty())
        return;
    const std::string where = fmt::format("{}:{}", printable(path), found.front().first);
    const std::string more = found.size() > 1 ? " (and " + count_of(found.size() - 1, "more line") + ")" : "";
    renamers.push_back(
        {where,
         {Code::rival, Severity::error, "", where + " " + found.front().second + more,
          "Translate the file with 'rdmaname import', then remove these udev rules. To keep them for other "
          "devices, add ENV{RDMANAME_RULE}==\"\" to each, in a file that sorts after 59-."}});
}

std::map<std::string, std::string> udev_files(RenamerSearch& search) {
    std::vector<std::string> directories{search.paths().udev_admin_rules, search.paths().udev_run + "/rules.d"};
    append(directories, search.paths().udev_vendor_rules);
    return search.files_by_name(directories, ".rules");
}

std::vector<Renamer> renamers_in_udev_rules(RenamerSearch& search) {
    const Paths& paths = search.paths();
    std::vector<Renamer> renamers;
    for (const auto& [name, path] : udev_files(search)) {
        // The guard covers rdma-core's own file, but not an admin's in its place.
        const bool guarded = name == guarded_rule && contains(paths.udev_vendor_rules, directory_name(path));
        if (!guarded && name != "59-rdmaname.rules")
            search_udev_file(search, path, renamers);
    }
    return renamers;
}

std::optional<Renamer> renamer_in_unit_file(RenamerSearch& search, const std::string& path, const std::string& unit,
                                            Severity severity) {
    const auto lines = logical_lines(search.text_of(path).value_or(""));
    const auto* setting =
        find_or_null(lines, [](const std::string& line) { return line.starts_with("WorkingDirectory=/"); });
    const std::string directory = setting ? setting->substr(setting->find('/')) : "/usr/sbin";
    std::size_t number = 0;
    for (const auto& line : lines) {
        number++;
        const auto command = line.find_first_not_of("=-+!@: ", line.find('='));
        if (!line.starts_with("Exec") || command == std::string::npos)
            continue;
        if (const auto how = search.renaming_by(line.substr(command), directory)) {
            const std::string where = fmt::format("{}:{}", printable(path), number);
            return Renamer{
                where,
                {Code::rival, severity, "",
                 where + " " + *how +
                     (severity == Severity::error ? "" : "; the unit is not enabled, but another may start it"),
                 "Take the rename out. If the unit does nothing else, run 'systemctl disable --now " + printable(unit) +
                     "', and the same for any timer that starts it."}};
        }
    }
    return std::nullopt;
}

std::vector<Renamer> renamers_in_units(RenamerSearch& search) {
    const Paths& paths = search.paths();
    std::set<std::string> wanted;
    for (const auto& directory : paths.units)
        for (const auto& name : search.entries(directory))
            if (name.ends_with(".wants") || name.ends_with(".requires"))
                for (const auto& link : search.entries(directory + "/" + name))
                    wanted.insert(link.substr(0, std::min(link.find('@'), link.rfind('.'))));

    std::vector<Renamer> renamers;
    for (const auto& [name, path] : search.files_by_name(paths.units, ".service")) {
        // A generator enables the distribution's rc-local.service, so its script is searched with the other hooks.
        if (name.starts_with("rdmaname") || is_mask(paths.root, path) ||
            path.ends_with("lib/systemd/system/rc-local.service"))
            continue;
        // A timer or a path unit of the same name starts it too.
        const bool enabled = wanted.contains(name.substr(0, std::min(name.find('@'), name.rfind('.'))));
        std::vector<std::string> drop_ins;
        for (const auto& directory : paths.units)
            drop_ins.push_back(directory + "/" + name + ".d");
        auto found = renamer_in_unit_file(search, path, name, error_if(enabled));
        for (const auto& [drop_in_name, drop_in] : search.files_by_name(drop_ins, ".conf"))
            if (!found)
                found = renamer_in_unit_file(search, drop_in, name, error_if(enabled));
        if (found)
            renamers.push_back(std::move(*found));
    }
    return renamers;
}

// What runs because it is in a certain place. A script there must be executable, and a table of commands need not be.
void add_hooks(RenamerSearch& search, std::string_view places, unsigned permissions, std::vector<Renamer>& renamers) {
    const std::string& root = search.paths().root;
    std::deque<std::string> paths;
    for (const auto place : words_of(places))
        if (!place.ends_with(".local") || !is_mask(root, root + "/etc/systemd/system/rc-local.service"))
            paths.push_back(root + std::string{place});
    search.walk(paths, [&](const std::string& file) {
        const std::string text = is_file(file, permissions) ? search.text(file) : "";
        const auto lines = logical_lines(text);
        std::optional<std::string> how;
        std::size_t number = 0;
        while (!how && number < lines.size())
            how = search.renaming_by(lines[number++], std::string{directory_name(file)}.substr(root.size()));
        const std::string where = printable(file) + (how ? fmt::format(":{}", number) : "");
        if (how || renames_rdma_devices(text, {"NAME_FIXED"}))
            renamers.push_back({where,
                                {Code::rival, Severity::error, "", where + " " + how.value_or("renames RDMA devices"),
                                 "Give the names in a rule file, and take the rename out of this file."}});
    });
}

// The udev rules that an event reaches, as far as its action and its subsystem decide.
std::vector<const UdevLine*> reached_by(const std::vector<UdevLine>& lines, const std::string& action,
                                        const std::string& subsystem) {
    const auto is_known = [](const UdevPair& pair) { return pair.key == "ACTION" || pair.key == "SUBSYSTEM"; };
    const auto fails = [&](const UdevPair& pair) {
        return is_known(pair) && pair.pattern_matches(pair.key == "ACTION" ? action : subsystem) != (pair.op == "==");
    };
    std::vector<const UdevLine*> reached;
    const UdevPair* jump = nullptr;
    for (const auto& line : lines) {
        if (const UdevPair* label = line.find("LABEL"); jump && label && label->value == jump->value)
            jump = nullptr;
        if (jump || std::ranges::any_of(line.pairs, fails))
            continue;
        reached.push_back(&line);
        if (std::ranges::count_if(line.pairs, is_known) + 1 == std::ssize(line.pairs))
            jump = line.find("GOTO");
    }
    return reached;
}

// udev runs RUN after all rules, and PROGRAM where it stands. The path in sysfs ends with the name.
bool uses_name_of_event(const UdevPair& pair, bool is_after_ours) {
    constexpr std::array substitutions{"%k", "$kernel", "$name", "%p", "$devpath", "DEVPATH", "{NAME}"};
    return pair.runs() && (is_after_ours || pair.key == "RUN") && find_rename_calls(pair.value).empty() &&
           std::ranges::any_of(substitutions, [&](const char* word) { return has_text(pair.value, word); });
}

void add_rules_with_old_name(const std::string& path, const std::vector<UdevLine>& lines, Findings& findings) {
    std::set<std::string> run_again;
    for (const UdevLine* line : reached_by(lines, "move", "infiniband"))
        for (const auto& pair : line->pairs)
            run_again.insert(pair.value);
    const auto is_missed = [&](const UdevPair& pair) {
        return uses_name_of_event(pair, base_name(path) > "59-rdmaname.rules") && !run_again.contains(pair.value);
    };
    const auto for_any = reached_by(lines, "add", "any other");
    for (const UdevLine* line : reached_by(lines, "add", "infiniband")) {
        const UdevPair* kernel = line->find("KERNEL");
        const bool is_for_rdma = !std::ranges::binary_search(for_any, line) ||
                                 (kernel && kernel->op == "==" && kernel->value.starts_with("mlx"));
        if (is_for_rdma && std::ranges::any_of(line->pairs, is_missed) && !is_only_for(Devices::others, *line))
            findings.push_back(
                {Code::udev_mistake, Severity::warning, "",
                 fmt::format("{}:{} hands its program the name that the device had before rdmaname renamed it",
                             printable(path), line->number),
                 std::string{"Write ACTION==\"add|move\": a rename sends a move event, which has the new name."} +
                     (kernel ? " Let KERNEL match that name too." : "")});
    }
}

} // namespace

Findings find_rules_with_old_name(const Paths& paths) {
    Findings unread; // find_renamers() tells of these
    RenamerSearch search{paths, unread};
    Findings findings;
    for (const auto& [name, path] : udev_files(search))
        add_rules_with_old_name(path, parse_udev_rules(search.text_of(path).value_or("")), findings);
    return findings;
}

std::vector<Renamer> find_renamers(const Paths& paths, Findings& unread) {
    RenamerSearch search{paths, unread};
    auto renamers = renamers_in_udev_rules(search);
    append(renamers, renamers_in_units(search));
    add_hooks(search,
              "/etc/crontab /etc/anacrontab /etc/cron.d /var/spool/cron /etc/modprobe.d /etc/cloud/cloud.cfg "
              "/etc/cloud/cloud.cfg.d /etc/network/interfaces /etc/network/interfaces.d",
              0777, renamers);
    add_hooks(
        search,
        "/etc/rc.local /etc/rc.d/rc.local /etc/init.d/boot.local /etc/rcS.d /etc/rc3.d /etc/rc5.d /etc/cron.hourly "
        "/etc/cron.daily /etc/cron.weekly /etc/cron.monthly /var/lib/cloud/scripts/per-boot "
        "/var/lib/cloud/scripts/per-instance /etc/NetworkManager/dispatcher.d /etc/networkd-dispatcher "
        "/etc/network/if-pre-up.d /etc/network/if-up.d /etc/infiniband/post-start-hook.sh",
        0111, renamers);
    append(unread, without_notes(search.gaps("other renamers")));
    return renamers;
}

} // namespace rdmaname
