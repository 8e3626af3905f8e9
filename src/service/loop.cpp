#include "service/loop.h"

#include "service/journal.h"
#include "service/reviewer.h"
#include "store/rule_directories.h"
#include "system/directory_watch.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/machine.h"

#include <csignal>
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
            reviewer.on_providers_changed();
        else if (info.ssi_signo != SIGCHLD)
            return false;
    }
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
    return true;
}

// Removing the providers' package leaves their list behind, so the libraries are watched too.
const std::vector<std::string> provider_directories{"/etc/libibverbs.d", RDMANAME_PROVIDER_DIR};

// The files that a verdict depends on.
class Files {
public:
    explicit Files(const Paths& paths) : paths_{paths} { watch(); }

    int fd() const { return watch_.fd(); }
    // When to look without being told; nothing while inotify works.
    std::optional<Time> next_look() const { return next_look_; }

    void report_changes(Reviewer& reviewer) {
        const auto changed = watch_.take_changes();
        if (changed.empty() && !next_look_)
            return;
        // A directory may have been made meanwhile.
        watch();
        if (std::ranges::any_of(provider_directories, [&](const auto& d) { return changed.contains(d); }))
            reviewer.on_providers_changed();
        else
            reviewer.on_files_changed();
    }

private:
    void watch() {
        constexpr Time look_interval = std::chrono::seconds{5};
        watch_.watch_replacements(paths_.run);
        watch_.watch_edits(std::string{directory_name(paths_.admin_rules)});
        for (const auto& list : {rule_directories(paths_), provider_directories})
            for (const auto& directory : list)
                watch_.watch_edits(directory);

        const int error = watch_.take_error();
        if (error != 0 && !next_look_)
            log_failure(errno_failure(error, "watch", "the rule files").what() +
                        std::string{"; looking every 5 s until the limits in fs.inotify allow it"});
        next_look_ = error != 0 ? std::optional{uptime() + look_interval} : std::nullopt;
    }

    const Paths& paths_;
    DirectoryWatch watch_;
    std::optional<Time> next_look_;
};

int timeout_until(std::optional<Time> a, std::optional<Time> b) {
    return a || b ? poll_timeout(std::min(a.value_or(Time::max()), b.value_or(Time::max())) - uptime()) : -1;
}

} // namespace

void serve(const Paths& paths, Kernel& kernel) {
    log_to_journal_if_connected();
    const Fd signals = catch_signals();
    Uevents events;
    make_directory(paths.run);
    Files files{paths};
    Reviewer reviewer{paths, kernel};
    notify_ready();

    for (;;) {
        std::vector<pollfd> sources{{signals.get(), POLLIN, 0},
                                    {events.fd(), POLLIN, 0},
                                    {files.fd(), POLLIN, 0},
                                    {reviewer.link_fd(), POLLIN, 0}};
        for (const int fd : reviewer.child_fds())
            sources.push_back({fd, POLLIN, 0});
        if (poll(sources.data(), sources.size(), timeout_until(reviewer.next_wake(), files.next_look())) < 0 &&
            errno != EINTR)
            throw errno_failure(errno, "wait for", "events");
        if (sources[0].revents != 0 && !take_signals(signals, reviewer))
            break;
        if (sources[1].revents != 0)
            reviewer.on_events(events.receive());
        if (sources[2].revents != 0 || uptime() >= files.next_look().value_or(Time::max()))
            files.report_changes(reviewer);
        if (sources[3].revents != 0)
            reviewer.on_link_events();
        reviewer.work();
    }
    reviewer.finish();
}

} // namespace rdmaname
