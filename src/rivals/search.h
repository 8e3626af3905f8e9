// What the search for rivals in udev rules and that in units have in common.
#pragma once

#include "rivals/rivals.h"

#include <map>
#include <optional>

namespace rdmaname {

// Reads the files of a host or an image. What it cannot read becomes a finding in `unread`.
class RivalSearch {
public:
    RivalSearch(const Paths& paths, Findings& unread) : paths_{paths}, unread_{unread} {}

    const Paths& paths() const { return paths_; }
    void passed_over(const std::string& message);

    std::vector<std::string> entries(const std::string& directory);
    // Paths by name; the first directory wins.
    std::map<std::string, std::string> merged(const std::vector<std::string>& directories, std::string_view suffix);
    // As udev or systemd would read it. Nothing if there is no such file.
    std::optional<std::string> text_of(const std::string& path);
    // How the command renames, itself or through a script, if it does.
    std::optional<std::string> renaming_by(std::string_view command_line);

private:
    bool script_renames(const std::string& path);

    const Paths& paths_;
    Findings& unread_;
    std::map<std::string, bool> scripts_;
};

std::vector<Rival> rivals_in_udev_rules(RivalSearch& search);
std::vector<Rival> rivals_in_units(RivalSearch& search);

} // namespace rdmaname
