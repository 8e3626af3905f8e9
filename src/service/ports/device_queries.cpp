#include "ports/device_queries.h"

#include "engine/inventory.h"
#include "monitor/process.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/machine.h"

#include <array>
#include <climits>
#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

namespace rdmaname {
namespace {

// It is rounded up, so that poll(2) does not return early.
int poll_timeout(Time duration) {
    return static_cast<int>(std::clamp<Time::rep>(duration.count() + 1, 0, INT_MAX));
}

// The child sends this last. An exit status would have to be waited for, and a dying process can be stuck in the
// kernel.
constexpr char finish_mark = '\0';

// Some sites give a device's node to the user of the job.
bool needs_to_override_modes() {
    const std::string directory = "/dev/infiniband/";
    return std::ranges::any_of(list_directory(directory), [&](const std::string& name) {
        constexpr mode_t for_all = S_IROTH | S_IWOTH;
        struct stat node {};
        return stat((directory + name).c_str(), &node) == 0 && S_ISCHR(node.st_mode) && node.st_uid != geteuid() &&
               (node.st_mode & for_all) != for_all;
    });
}

// Returns whether it has worked. CAP_IPC_LOCK stays, since a queue pair locks memory past the usual limit.
bool drop_capabilities() {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || syscall(SYS_capget, &header, sets.data()) < 0)
        return false;
    std::uint32_t kept = sets[0].effective & (CAP_TO_MASK(CAP_IPC_LOCK) | CAP_TO_MASK(CAP_DAC_OVERRIDE));
    if (kept != 0 && !needs_to_override_modes())
        kept &= CAP_TO_MASK(CAP_IPC_LOCK);
    sets = {{{kept, kept, 0}, {}}};
    return syscall(SYS_capset, &header, sets.data()) == 0;
}

[[noreturn]] void be_the_child(const std::function<void(const Child::Send&)>& work, int pipe) {
    if (!drop_capabilities() || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
        _exit(EXIT_FAILURE);
    // libibverbs has warnings of its own, which say less than our findings. A child that is stuck must not keep a
    // reader of our output waiting either.
    const int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
    try {
        work([&](const std::string& text) { dprintf(pipe, "%s", text.c_str()); });
    } catch (const std::exception&) {
        _exit(EXIT_FAILURE);
    }
    _exit(write(pipe, &finish_mark, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
}

// Two rounds of sharing out reach 256 devices, and leave them their full limit within 10 s.
constexpr Time stall = std::chrono::milliseconds{500};
constexpr std::size_t most_shares = 16;

constexpr const char* sign_of_progress = "\n";

} // namespace

Child::Child(const std::function<void(const Send&)>& work) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) < 0)
        throw errno_failure(errno, "start", "a process");
    pipe_ = Fd{ends[0]};
    const Fd write_end{ends[1]};
    if (fcntl(fd(), F_SETFL, O_NONBLOCK) < 0)
        throw errno_failure(errno, "start", "a process");
    pid_ = fork();
    if (pid_ < 0)
        throw errno_failure(errno, "start", "a process");
    if (pid_ == 0)
        be_the_child(work, write_end.get());
}

// A child that is stuck in the kernel may take any time to die, so it is reaped by whoever comes later: the service's
// loop, or init. Until then the id is still its own.
Child::~Child() {
    if (pid_ > 0 && waitpid(pid_, nullptr, WNOHANG) == 0)
        kill(pid_, SIGKILL);
}

void Child::reap() {
    if (waitpid(pid_, nullptr, WNOHANG) == 0 && kill(pid_, SIGKILL) == 0)
        await_exit(pid_, std::chrono::seconds{1});
    pid_ = -1;
}

bool Child::is_running() const {
    const std::string status = read_attribute(fmt::format("/proc/{}/stat", pid_)).value_or("");
    return status.substr(status.rfind(')') + 1).starts_with(" R");
}

std::optional<Child::End> Child::receive() {
    std::array<char, 4096> chunk{};
    ssize_t got = 0;
    while ((got = read(fd(), chunk.data(), chunk.size())) > 0)
        received_.append(chunk.data(), static_cast<std::size_t>(got));
    if (received_.ends_with(finish_mark)) {
        received_.pop_back();
        finished_ = true;
    }
    if (finished_ || got == 0)
        return finished_ ? End::finished : End::crashed;
    return std::nullopt;
}

std::optional<std::string> Child::take_line() {
    const auto end = received_.find('\n');
    if (end == std::string::npos)
        return std::nullopt;
    std::string line = received_.substr(0, end + 1);
    received_.erase(0, end + 1);
    return line;
}

Child::End Child::wait(Time limit) {
    pollfd news{fd(), POLLIN, 0};
    for (const Time deadline = uptime() + limit; uptime() < deadline; poll(&news, 1, poll_timeout(deadline - uptime())))
        if (const auto end = receive())
            return *end;
    return receive().value_or(End::hung);
}

DeviceQueries::Worker::Worker(const Query& query, std::size_t first, std::size_t last, Time now)
    : child{[&](const Child::Send& send) {
          prctl(PR_SET_NAME, probe_process_name);
          for (std::size_t position = first; position < last; position++)
              send(query(position, [&] { send(sign_of_progress); }));
      }},
      next{first}, end{last}, since{now}, checked{now} {}

Time DeviceQueries::limit_of(const Worker& worker) const {
    return worker.next < needed_ ? limit : std::chrono::seconds{1};
}

// The worker gives up a share only once it has a child, so that a fork that fails is tried again and loses no device.
void DeviceQueries::share_out(Worker& worker, Time now) {
    const std::size_t first = worker.next + 1;
    const std::size_t share = (worker.end - first + most_shares - 1) / most_shares;
    while (worker.end > first) {
        const std::size_t from = worker.end - std::min(share, worker.end - first);
        workers_.emplace_back(query_, from, worker.end, now);
        worker.end = from;
    }
}

// Returns whether it is still at work.
bool DeviceQueries::follow(Worker& worker, Time now) {
    const bool ended = worker.child.receive().has_value();
    while (worker.next < worker.end) {
        auto line = worker.child.take_line();
        if (!line)
            break;
        if (*line != sign_of_progress) {
            answers_[worker.next++] = std::move(line);
            worker.since = worker.checked = now;
        } else if (worker.next < needed_) {
            worker.since = now;
        }
    }
    if (worker.next == worker.end) {
        worker.child.reap();
        return false;
    }
    const bool has_failed = ended || now >= worker.since + limit_of(worker);
    const bool has_stalled = now >= worker.checked + stall;
    // On a host that is merely busy, more children would only be slower.
    if (has_failed || (has_stalled && !worker.child.is_running()))
        share_out(worker, now);
    if (has_stalled)
        worker.checked = now;
    return !has_failed;
}

bool DeviceQueries::advance(Time now) {
    if (!started_ && !answers_.empty())
        workers_.emplace_back(query_, 0, answers_.size(), now);
    started_ = true;
    for (auto worker = workers_.begin(); worker != workers_.end();)
        worker = follow(*worker, now) ? std::next(worker) : workers_.erase(worker);
    return workers_.empty();
}

std::vector<int> DeviceQueries::fds() const {
    return mapped(workers_, [](const Worker& worker) { return worker.child.fd(); });
}

Time DeviceQueries::deadline() const {
    // A child may be done before its parent has looked for the first time, and the answers must still be fetched.
    Time first = workers_.empty() ? Time{} : Time::max();
    for (const Worker& worker : workers_)
        first = std::min({first, worker.since + limit_of(worker),
                          worker.next + 1 < worker.end ? worker.checked + stall : Time::max()});
    return first;
}

const DeviceQueries::Answers& DeviceQueries::wait() {
    while (!advance(uptime())) {
        auto news = mapped(fds(), [](int fd) { return pollfd{fd, POLLIN, 0}; });
        poll(news.data(), news.size(), poll_timeout(deadline() - uptime()));
    }
    return answers_;
}

} // namespace rdmaname
