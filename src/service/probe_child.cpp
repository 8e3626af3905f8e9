#include "service/probe_child.h"

#include "store/fields.h"
#include "system/failure.h"
#include "system/machine.h"

#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <sys/wait.h>

namespace rdmaname {

namespace {

constexpr Time time_limit = std::chrono::seconds{60};

[[noreturn]] void be_the_child(const Paths& paths, const std::vector<Trial>& trials, int result_fd) {
    // libibverbs has warnings of its own, which would reach the journal at every probe.
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    try {
        FieldWriter out;
        for (const auto& f : probe(paths, trials))
            out.line("finding", f.code, f.severity, f.device, f.message, f.hint);
        out.line("end");
        dprintf(result_fd, "%s", out.finish().c_str());
    } catch (const std::exception&) {
        _exit(EXIT_FAILURE);
    }
    _exit(EXIT_SUCCESS);
}

Findings no_answer(const std::string& what) {
    return {{"unusable", Severity::error, "", "libibverbs " + what + " while opening the devices",
             "Try ibv_devinfo, and look at dmesg."}};
}

Findings parse_output(std::string_view output) {
    Findings findings;
    FieldReader in{output};
    while (const auto tag = in.line()) {
        if (tag == "end")
            return findings;
        Finding& f = findings.emplace_back();
        in(f.code, f.severity, f.device, f.message, f.hint);
    }
    return no_answer("crashed");
}

} // namespace

ProbeChild::ProbeChild(const Paths& paths, const std::vector<Trial>& trials) : deadline_{uptime() + time_limit} {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) < 0)
        throw errno_failure(errno, "start", "the probe");
    pipe_ = Fd{ends[0]};
    const Fd write_end{ends[1]};
    if (fcntl(fd(), F_SETFL, O_NONBLOCK) < 0)
        throw errno_failure(errno, "start", "the probe");
    pid_ = fork();
    if (pid_ < 0)
        throw errno_failure(errno, "start", "the probe");
    if (pid_ == 0)
        be_the_child(paths, trials, write_end.get());
}

// The loop reaps it: one that is stuck in the kernel may take any time to die. Until then the id is still its own.
ProbeChild::~ProbeChild() {
    if (waitpid(pid_, nullptr, WNOHANG) == 0)
        kill(pid_, SIGKILL);
}

std::optional<Findings> ProbeChild::result(Time now) {
    std::array<char, 4096> chunk{};
    ssize_t got = 0;
    while ((got = read(fd(), chunk.data(), chunk.size())) > 0)
        output_.append(chunk.data(), static_cast<std::size_t>(got));
    if (got == 0)
        return parse_output(output_);
    return now < deadline_ ? std::nullopt : std::optional{no_answer("hung")};
}

} // namespace rdmaname
