#include "system/directory_watch.h"

#include "system/failure.h"

#include <array>
#include <climits>
#include <poll.h>
#include <sys/inotify.h>

namespace rdmaname {

DirectoryWatch::DirectoryWatch() : fd_{inotify_init1(IN_CLOEXEC | IN_NONBLOCK)} {
    if (!fd_)
        throw errno_failure(errno, "watch", "directories");
}

void DirectoryWatch::watch_replacements(const std::string& directory) {
    inotify_add_watch(fd(), directory.c_str(), IN_MOVED_TO);
}

void DirectoryWatch::watch_deletions(const std::string& directory) {
    inotify_add_watch(fd(), directory.c_str(), IN_DELETE);
}

void DirectoryWatch::watch_edits(const std::string& directory) {
    inotify_add_watch(fd(), directory.c_str(), IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB);
}

void DirectoryWatch::drain() {
    std::array<char, 4096> events{};
    while (read(fd(), events.data(), events.size()) > 0) {
    }
}

void DirectoryWatch::sleep(Time longest) {
    pollfd change{fd(), POLLIN, 0};
    poll(&change, 1, static_cast<int>(std::clamp<Time::rep>(longest.count(), 0, INT_MAX)));
    drain();
}

} // namespace rdmaname
