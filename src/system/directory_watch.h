#pragma once

#include "model/host.h"
#include "system/handle.h"

#include <set>

namespace rdmaname {

// Tells in which directories something changed, not what. A directory that does not exist is not watched.
class DirectoryWatch {
public:
    // Files that are replaced by rename, as ours are, and directories that are made.
    void watch_replacements(const std::string& directory);
    void watch_deletions(const std::string& directory);
    // Whatever an editor, an admin or a package manager may do.
    void watch_edits(const std::string& directory);

    // The errno with which the kernel has refused a watch since the last call, or 0. Other programs can use up
    // inotify's instances and watches, and the caller must then look for itself from time to time.
    int take_error() { return std::exchange(error_, 0); }

    // -1 while there is no instance, which poll(2) ignores.
    int fd() const { return fd_.get(); }
    std::set<std::string> take_changes();
    // Returns at the next change, or after the time.
    void sleep(Time longest);

private:
    void watch(const std::string& directory, std::uint32_t events);

    Fd fd_;
    std::map<std::string, std::pair<int, std::uint32_t>> watches_; // its descriptor and its events
    int error_ = 0;
};

} // namespace rdmaname
