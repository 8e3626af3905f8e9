#pragma once

#include "model/host.h"
#include "system/handle.h"

namespace rdmaname {

// Tells that something changed in some directories, not what. A directory that does not exist is not watched.
class DirectoryWatch {
public:
    // Throws Failure.
    DirectoryWatch();

    // Files that are replaced by rename, as ours are.
    void watch_replacements(const std::string& directory);
    void watch_deletions(const std::string& directory);
    // Whatever an editor or an admin may do.
    void watch_edits(const std::string& directory);

    int fd() const { return fd_.get(); }
    void drain();
    // Returns at the next change, or after the time.
    void sleep(Time longest);

private:
    Fd fd_;
};

} // namespace rdmaname
