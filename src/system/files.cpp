#include "system/files.h"

#include "system/failure.h"
#include "system/handle.h"

#include <array>
#include <climits>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

namespace rdmaname {

namespace {

constexpr int reading = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;

bool is_absence(int error) {
    return error == ENOENT || error == ENOTDIR;
}

void close_directory(DIR* directory) {
    closedir(directory);
}

Failure too_large(const std::string& path, std::size_t limit) {
    return {"read", path, fmt::format("it is larger than {} bytes", limit), EFBIG};
}

// Hands over at most `limit` bytes, and returns whether that was all.
bool read_pieces(const Fd& file, const std::string& path, std::size_t limit,
                 const std::function<void(std::string_view)>& take) {
    std::array<char, 32768> piece; // NOLINT(cppcoreguidelines-pro-type-member-init): read() fills it
    while (const ssize_t got = read(file.get(), piece.data(), piece.size())) {
        if (got < 0 && errno != EINTR)
            throw errno_failure(errno, "read", path);
        const auto size = static_cast<std::size_t>(std::max<ssize_t>(got, 0));
        take({piece.data(), std::min(size, limit)});
        if (size > limit)
            return false;
        limit -= size;
    }
    return true;
}

void write_all(const Fd& file, std::string_view bytes, const std::string& path) {
    while (!bytes.empty()) {
        const ssize_t written = write(file.get(), bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR)
            throw errno_failure(errno, "write", path);
        bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
    }
}

void sync_directory_of(const std::string& path) {
    const std::string name{directory_name(path)};
    const Fd directory{open(name.c_str(), O_RDONLY | O_CLOEXEC | O_DIRECTORY)};
    // Some network file systems cannot sync a directory.
    if (!directory || (fsync(directory.get()) < 0 && errno != EINVAL))
        throw errno_failure(errno, "sync", name);
}

} // namespace

std::optional<std::string> read_file(const std::string& path, std::size_t limit) {
    const Fd file{open(path.c_str(), reading)};
    if (!file && is_absence(errno))
        return std::nullopt;
    struct stat status {};
    if (!file || fstat(file.get(), &status) < 0)
        throw errno_failure(errno, "read", path);
    if (S_ISDIR(status.st_mode))
        throw errno_failure(EISDIR, "read", path);
    if (!S_ISREG(status.st_mode))
        throw Failure{"read", path, "it is not a regular file", EINVAL};

    // The size is only a hint: a file may grow, and those of /proc report none.
    std::string bytes;
    if (static_cast<std::size_t>(status.st_size) > limit ||
        !read_pieces(file, path, limit, [&](auto piece) { bytes += piece; }))
        throw too_large(path, limit);
    return bytes;
}

void read_input_in_pieces(const std::string& path, std::size_t limit,
                          const std::function<void(std::string_view)>& take) {
    const std::string name = path == "-" ? "standard input" : path;
    // Opened without blocking, a FIFO that has no writer reads as empty.
    const Fd file{path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), reading)};
    if (!file || (path != "-" && fcntl(file.get(), F_SETFL, 0) < 0))
        throw errno_failure(errno, "read", name);
    if (!read_pieces(file, name, limit, take))
        throw too_large(name, limit);
}

std::string read_input(const std::string& path, std::size_t limit) {
    std::string bytes;
    read_input_in_pieces(path, limit, [&](std::string_view piece) { bytes += piece; });
    return bytes;
}

std::string read_part(const std::string& path, std::size_t offset, std::size_t limit) {
    const Fd file{open(path.c_str(), reading)};
    if (!file || lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) < 0)
        throw errno_failure(errno, "read", path);
    std::string bytes;
    read_pieces(file, path, limit, [&](auto piece) { bytes += piece; });
    return bytes;
}

std::optional<std::string> read_attribute(const std::string& path) {
    const Fd file{open(path.c_str(), reading)};
    std::array<char, 4096> page; // NOLINT(cppcoreguidelines-pro-type-member-init): read() fills it
    const ssize_t got = file ? read(file.get(), page.data(), page.size()) : -1;
    if (got < 0)
        return std::nullopt;
    return std::string{trim({page.data(), static_cast<std::size_t>(got)})};
}

std::string read_link(const std::string& path) {
    std::array<char, PATH_MAX> target{};
    const ssize_t length = readlink(path.c_str(), target.data(), target.size());
    return {target.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

std::vector<std::string> list_directory(const std::string& path) {
    const Handle<DIR, close_directory> directory{opendir(path.c_str())};
    if (!directory && is_absence(errno))
        return {};
    if (!directory)
        throw errno_failure(errno, "list", path);
    std::vector<std::string> names;
    while (const dirent* entry = readdir(directory.get()))
        if (const std::string_view name{entry->d_name}; name != "." && name != "..")
            names.emplace_back(name);
    std::sort(names.begin(), names.end());
    return names;
}

bool may_read_and_write(const std::string& path) {
    return access(path.c_str(), R_OK | W_OK) == 0;
}

bool exists(const std::string& path) {
    return access(path.c_str(), F_OK) == 0;
}

void make_directory(const std::string& path) {
    if (mkdir(path.c_str(), 0755) == 0 ? chmod(path.c_str(), 0755) < 0 : errno != EEXIST)
        throw errno_failure(errno, "create", path);
}

void replace_file(const std::string& path, std::string_view bytes, Durability durability) {
    // A fixed name, so that killed writers leave one stray file and not one each.
    const std::string draft = path + ".new";
    // Always a new file: in a directory of another user's, one that is there may be a link to any of ours.
    constexpr int creating = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    Fd file{open(draft.c_str(), creating, 0644)};
    if (!file && errno == EEXIST && unlink(draft.c_str()) == 0)
        file = Fd{open(draft.c_str(), creating, 0644)};
    if (!file)
        throw errno_failure(errno, "write", path);
    try {
        write_all(file, bytes, path);
        if (fchmod(file.get(), 0644) < 0 || (durability == Durability::disk && fsync(file.get()) < 0) ||
            rename(draft.c_str(), path.c_str()) < 0)
            throw errno_failure(errno, "write", path);
    } catch (const Failure&) {
        unlink(draft.c_str());
        throw;
    }
    if (durability == Durability::disk)
        sync_directory_of(path);
}

bool remove_file(const std::string& path, Durability durability) {
    if (unlink(path.c_str()) < 0) {
        // A read-only file system says so before it looks for the file.
        const int error = errno;
        if (is_absence(error) || (error == EROFS && !exists(path)))
            return false;
        throw errno_failure(error, "delete", path);
    }
    if (durability == Durability::disk)
        sync_directory_of(path);
    return true;
}

} // namespace rdmaname
