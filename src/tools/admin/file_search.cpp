#include "admin/file_search.h"

#include "monitor/process.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/handle.h"
#include "system/log.h"

#include <csignal>
#include <filesystem>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/vfs.h>

namespace rdmaname {

Findings without_notes(Findings findings) {
    for (const auto& finding : findings)
        if (!finding.is_fault())
            log_warning(finding.message);
    return filtered(std::move(findings), &Finding::is_fault);
}

bool is_file(const std::string& path, unsigned permissions) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & permissions) != 0;
}

FileSearch::FileSearch(std::string root) : root_{std::move(root)} {
    const Handle<FILE, endmntent> table{setmntent("/proc/self/mounts", "re")};
    while (const mntent* mount = table ? getmntent(table.get()) : nullptr)
        if (!std::string_view{mount->mnt_fsname}.starts_with("/dev/"))
            mounts_[mount->mnt_dir];
}

// Any call below a mount whose server is gone may block for good, so a child makes the first.
bool FileSearch::answers(const std::string& path) {
    const auto mount = mounts_.find(path);
    if (mount != mounts_.end() && !mount->second) {
        const pid_t child = fork();
        if (struct statfs status{}; child == 0) {
            // If it gets stuck, it must not keep a reader of our output waiting.
            close(STDOUT_FILENO);
            close(STDERR_FILENO);
            _exit(statfs(path.c_str(), &status) == 0 || errno == EACCES ? 0 : 1);
        }
        const auto status = child < 0 ? std::nullopt : await_exit(child, std::chrono::seconds{2});
        if (child > 0 && !status)
            kill(child, SIGKILL);
        mount->second = status == 0;
        if (status != 0)
            leave_out(path, "the file system does not answer");
    }
    return mount == mounts_.end() || mount->second == true;
}

void FileSearch::leave_out(const std::string& path, const std::string& cause) {
    left_out_[cause].insert(printable(path));
}

void FileSearch::stop_at(const std::string& limit) {
    if (limit_reached_.empty())
        limit_reached_ = limit;
}

std::string FileSearch::locate(const std::string& path) {
    if (std::chrono::steady_clock::now() > deadline_)
        stop_at(count_of(longest.count(), "second"));
    const auto may_enter = [&](const std::string& step) { return answers(step); };
    return limit_reached_.empty() ? follow_links(root_, path, may_enter) : "";
}

std::vector<std::string> FileSearch::entries(const std::string& directory) {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry{locate(directory), error}, end; entry != end;
         entry.increment(error)) {
        if (++paths_ > most_paths) {
            stop_at(count_of(most_paths, "file") + ", in " + printable(directory));
            break;
        }
        names.emplace_back(base_name(entry->path().native()));
    }
    if (error && error.value() != ENOENT && error.value() != ENOTDIR)
        leave_out(directory, error.message());
    std::ranges::sort(names);
    return names;
}

std::string FileSearch::text(const std::string& file) try {
    constexpr std::size_t page = 4096;
    std::string bytes = read_part(file, 0, page);
    if (contains(bytes, '\0'))
        return "";
    if (bytes.size() == page)
        bytes = read_part(file, 0, largest_file + 1);
    if (bytes.size() > largest_file)
        leave_out(file, fmt::format("only the first {} MiB of a file is read", largest_file >> 20));
    if ((bytes_ += bytes.size()) > most_bytes)
        stop_at(fmt::format("{} MiB of text, in {}", most_bytes >> 20, printable(file)));
    return bytes;
} catch (const Failure& failure) {
    leave_out(file, std::generic_category().message(failure.error()));
    return "";
}

// Slashes count, so a folder's name hides all that is below it. A K link only stops an init script.
bool FileSearch::is_searched(const std::string& path) const {
    static const auto starts = words_of("/proc/ /sys/ /dev/ /run/ /var/log/ /etc/alternatives/ /etc/ssl/ /etc/pki/ "
                                        "/etc/selinux/ /etc/shadow /etc/gshadow /etc/rdmaname/ /var/lib/rdmaname/");
    static const auto parts = words_of("/.git/ /doc/ /docs/ /examples/ /man/ /README ~/ .bak/ .bak. .backup/ .old/ "
                                       ".orig/ .save/ .swp/ .off/ .disabled/ .dpkg- .ucf- .rpmnew/ .rpmsave/ .rpmorig/ "
                                       ".example/ .sample/ .md/ .rst/ .log/ .log. .key/ .pem/ /#");
    const std::string whole = path.substr(std::min(root_.size(), path.size())) + "/";
    return whole != "/" && std::ranges::none_of(starts, [&](auto start) { return whole.starts_with(start); }) &&
           std::ranges::none_of(parts, [&](auto part) { return has_text(whole, part); }) &&
           !glob_matches("*/rc?.d/K*", whole) && !glob_matches("*.20[0-9][0-9][-01][0-9][0-9][-0-9]*", whole);
}

// Breadth first, so that one deep tree does not use the limits up before the others have been seen.
void FileSearch::walk(std::deque<std::string>& paths, const std::function<void(const std::string&)>& visit) {
    for (; !paths.empty(); paths.pop_front()) {
        const std::string path = is_searched(paths.front()) ? locate(paths.front()) : "";
        if (!is_searched(path) || !seen_.insert(path).second)
            continue;
        if (is_file(path))
            visit(path);
        else
            for (const auto& name : entries(path))
                paths.push_back(path + "/" + name);
    }
}

Findings FileSearch::gaps(const std::string& sought) const {
    const std::string search = "the search for " + sought;
    Findings findings;
    for (const auto& [cause, paths] : left_out_)
        findings.push_back(note(search + " left out " + list_in_words({paths.begin(), paths.end()}) + ": " + cause));
    if (!limit_reached_.empty())
        findings.push_back({Code::unreadable, Severity::warning, "",
                            search + " stopped at its limit of " + limit_reached_, "Search the rest with 'grep -r'."});
    return findings;
}

} // namespace rdmaname
