#include "support/tree.h"

#include "system/failure.h"
#include "system/files.h"

#include <cstdlib>
#include <filesystem>

namespace rdmaname::test {

namespace {

std::string temporary_directory() {
    std::string path = std::filesystem::temp_directory_path() / "rdmaname-test-XXXXXX";
    if (!mkdtemp(path.data()))
        throw errno_failure(errno, "create", path);
    return path;
}

} // namespace

Tree::Tree(std::initializer_list<std::pair<std::string, std::string>> files)
    : root{temporary_directory()}, paths{Paths::under(root)} {
    for (const auto& [path, text] : files)
        put(path, text);
}

Tree::~Tree() {
    std::error_code ignored;
    std::filesystem::remove_all(root, ignored);
}

void Tree::put(const std::string& path, const std::string& text) const {
    const std::string full = path.starts_with(root) ? path : root + path;
    std::filesystem::create_directories(directory_name(full));
    if (text.starts_with("-> "))
        std::filesystem::create_symlink(text.substr(3), full);
    else if (!path.ends_with('/'))
        replace_file(full, text, Durability::memory);
}

std::string Tree::text(const std::string& path) const {
    return read_file(root + path, std::size_t{1} << 24).value_or("(absent)");
}

} // namespace rdmaname::test
