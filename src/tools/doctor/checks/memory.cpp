// The memory that a device may read and write.
#include "doctor/checks/checks.h"
#include "doctor/checks/remedies.h"
#include "doctor/checks/roles.h"

namespace rdmaname {
namespace {

// Below 1 MiB, queues cannot be created. Below 256 MiB, rping passes but an MPI job fails.
constexpr std::uint64_t least_for_anything = std::uint64_t{1} << 20;
constexpr std::uint64_t least_for_jobs = std::uint64_t{256} << 20;

std::string size_text(std::uint64_t bytes) {
    return bytes >= 1U << 20 ? fmt::format("{} MiB", bytes >> 20) : fmt::format("{} KiB", bytes >> 10);
}

Fix raise_in_unit(const std::string& unit) {
    const std::string directory = "/etc/systemd/system/" + unit + ".d";
    return {"Lift it in the unit; limits.conf does not apply to services. The restart may end what it runs.",
            {"mkdir -p " + shell_word(directory),
             "printf '[Service]\\nLimitMEMLOCK=infinity\\n' >" + shell_word(directory + "/memlock.conf"),
             "systemctl daemon-reload", "systemctl restart " + shell_word(unit)}};
}

// The lines that may apply to the user and that set the process's soft or hard limit. Groups are not looked up.
std::vector<Place> limits_conf_lines(const Facts& facts, const Process& process) {
    constexpr std::size_t most = 8;
    std::vector<Place> places;
    for (const auto& [place, domain, bytes] : facts.limit_lines)
        if ((domain == process.user || domain == "*" || domain.starts_with('@') || has_text(domain, ":")) &&
            (bytes == process.soft || bytes == process.hard) && places.size() < most)
            places.push_back(place);
    return places;
}

bool is_login_service(std::string_view unit) {
    return unit.starts_with("ssh") || has_text(unit, "getty") || unit.starts_with("cron");
}

Fix raise_limit(const Facts& facts, const Process& process, const std::vector<Place>& lines) {
    if (process.is_daemon)
        return process.unit.empty() ? Fix{"Start it after 'ulimit -l unlimited'."} : raise_in_unit(process.unit);
    if (facts.system.container)
        return {"Start the container with '--ulimit memlock=-1', or lift the limit of the container runtime."};
    if (process.in_slurm_job)
        return {"Set PropagateResourceLimitsExcept=MEMLOCK in slurm.conf, or jobs get the limit of the shell that "
                "submits them."};
    if (lines.empty() && process.hard == unlimited)
        return {"Raise it, here and in the script that lowered it.", {"ulimit -l unlimited"}, false};
    if (lines.empty() && !process.unit.empty() && !is_login_service(process.unit))
        return raise_in_unit(process.unit);

    // A line for one user outranks the wildcard, so the lines with low limits must go.
    Fix fix{"Lift it for logins, and log in again.", mapped(lines, comment_out)};
    fix.commands.emplace_back("echo '* - memlock unlimited' >/etc/security/limits.d/99-rdma.conf");
    return fix;
}

Finding judge_limit(const Facts& facts, const Process& process) {
    const std::string who = process.is_daemon      ? process.name
                            : process.user.empty() ? "this user"
                                                   : "the user " + printable(process.user);
    const std::string saw = who + " may lock only " + size_text(process.soft) + " of memory";
    if (process.soft >= least_for_jobs)
        return note(saw);
    // A container can be given a limit of its own, and may never use RDMA.
    if (process.name == "dockerd" || process.name == "containerd")
        return note(saw +
                    ": containers that use RDMA need '--ulimit memlock=-1', or LimitMEMLOCK=infinity in its unit");
    const auto lines = process.is_daemon ? std::vector<Place>{} : limits_conf_lines(facts, process);
    return {.code = Code::memlock,
            .severity = error_if(process.soft < least_for_anything || process.is_daemon),
            .message = saw + (lines.empty() ? "" : ", by " + printable(lines.back().str())),
            .fix = raise_limit(facts, process, lines),
            .why = "To register more fails with ENOMEM. rping may pass where MPI does not."};
}

} // namespace

// Memory that a device reads or writes is locked, and counts against RLIMIT_MEMLOCK.
Findings check_memlock(const Facts& facts) {
    Findings findings;
    for (const auto& process : facts.processes)
        if (process.exempt)
            findings.push_back(note("root may lock any amount of memory; run this as a user to see that user's limit"));
        else if (process.soft != unlimited)
            findings.push_back(judge_limit(facts, process));
    return findings;
}

// GPUDirect: an adapter reaches a GPU's memory through a peer-memory module, or through dma-buf.
Findings check_peer_memory(const Facts& facts) {
    const bool has_fabric = std::ranges::any_of(facts.adapters, [&](const Adapter& a) {
        return a.has_device() && a.is_made_by(mellanox) && why_not_for_jobs(facts, a).empty();
    });
    if (!facts.gpu || facts.gpu->peer_memory || !has_fabric)
        return {};
    if (facts.copy_lacks(modules_directory))
        return {unknown(not_in_copy(modules_directory, "whether nvidia-peermem is loaded"))};
    if (facts.gpu->open_modules && Version::parse(facts.system.kernel) >= Version{{5, 12}})
        return {note("nvidia-peermem is not loaded: GPUDirect works only for programs that use dma-buf")};
    return {{.code = Code::no_peer_memory,
             .severity = Severity::warning,
             .message = "there is an NVIDIA GPU, and nvidia-peermem is not loaded",
             .fix = {"Load it now, at every boot, and after openibd restarts. If modprobe says 'Invalid argument', "
                     "build the GPU driver again after installing OFED.",
                     {"modprobe nvidia-peermem", "echo nvidia-peermem >/etc/modules-load.d/nvidia-peermem.conf"}},
             .why = "GPU memory cannot be registered, so NCCL copies through the host and runs slowly."}};
}

} // namespace rdmaname
