#include "service/loop.h"

#include "service/journal.h"
#include "service/reviewer.h"
#include "store/rule_directories.h"
#include "system/directory_watch.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/machine.h"

#include <array>
#include <climits>
#include <csignal>
#include <malloc.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

namespace rdmaname {

namespace {

Fd catch_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGCHLD})
        sigaddset(&signals, signal);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    Fd fd{signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (!fd)
        throw errno_failure(errno, "catch", "signals");
    return fd;
}

// Whether to go on.
bool take_signals(const Fd& signals, Reviewer& reviewer) {
    for (signalfd_siginfo info{}; read(signals.get(), &info, sizeof(info)) > 0;) {
        if (info.ssi_signo == SIGHUP)
            reviewer.on_files_changed();
        else if (info.ssi_signo != SIGCHLD)
            return false;
    }
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
    return true;
}

// Again after each change, since a directory may have been made meanwhile.
void watch_files(DirectoryWatch& files, const Paths& paths) {
    files.watch_replacements(paths.run);
    files.watch_edits(std::string{directory_name(paths.admin_rules)});
    for (const auto& directory : rule_directories(paths))
        files.watch_edits(directory);
}

int timeout_until(std::optional<Time> time) {
    return time ? static_cast<int>(std::clamp<Time::rep>((*time - uptime()).count() + 1, 0, INT_MAX)) : -1;
}

} // namespace

void serve(const Paths& paths) {
    const Fd signals = catch_signals();
    Uevents events;
    DirectoryWatch files;
    make_directory(paths.run);
    watch_files(files, paths);
    Reviewer reviewer{paths};
    tell_ready();

    for (;;) {
        std::array<pollfd, 4> sources{{{signals.get(), POLLIN, 0},
                                       {events.fd(), POLLIN, 0},
                                       {files.fd(), POLLIN, 0},
                                       {reviewer.probe_fd(), POLLIN, 0}}};
        if (poll(sources.data(), sources.size(), timeout_until(reviewer.next_wake())) < 0 && errno != EINTR)
            throw errno_failure(errno, "wait for", "events");
        if (sources[0].revents != 0 && !take_signals(signals, reviewer))
            break;
        if (sources[1].revents != 0)
            reviewer.on_events(events.receive());
        if (sources[2].revents != 0) {
            files.drain();
            watch_files(files, paths);
            reviewer.on_files_changed();
        }
        reviewer.work();
        // Or the heap would keep the size of the busiest moment for good.
        if (!reviewer.next_wake())
            malloc_trim(0);
    }
    reviewer.finish();
}

} // namespace rdmaname
