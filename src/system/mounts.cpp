#include "system/mounts.h"

#include "system/files.h"
#include "system/image.h"

#include <fmt/format.h>

namespace rdmaname {
namespace {

// As 'systemd-escape --path --suffix=mount' makes it.
std::string mount_unit_of(std::string_view path) {
    std::string unit;
    for (const char c : path.substr(1))
        if (is_letter(c) || is_digit(c) || c == ':' || c == '_' || (c == '.' && !unit.empty()))
            unit += c;
        else
            unit += c == '/' ? "-" : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    return unit + ".mount";
}

// The first directory that has it decides, and may mask it.
bool has_unit(const Paths& paths, const std::string& unit) {
    for (const auto& directory : paths.units)
        if (const std::string file = directory + "/" + unit; exists(file))
            return !is_mask(paths.root, file) && !read_attribute(file).value_or("").empty();
    return false;
}

bool is_mount_point(const Paths& paths, std::string_view path) {
    constexpr std::size_t limit = std::size_t{64} << 20;
    std::string spelt;
    for (const char c : path)
        spelt += c == ' ' ? "\\040" : std::string{c};
    const std::string mounts = read_file(paths.proc + "/self/mountinfo", limit).value_or("");
    return std::ranges::any_of(split(mounts, '\n'), [&](std::string_view line) {
        const auto fields = split(line, ' ');
        return fields.size() > 4 && fields[4] == spelt;
    });
}

} // namespace

bool var_is_mounted(const Paths& paths) {
    // /var or a directory in it may be a link to another disk.
    const std::string real = follow_links(paths.root, paths.var);
    if (real.empty() || !exists(std::string{directory_name(real)}))
        return false;
    // The directory may also exist underneath, where a mount that systemd has yet to make will cover it.
    for (auto path = std::string_view{real}.substr(paths.root.size()); !path.empty(); path = directory_name(path))
        if (has_unit(paths, mount_unit_of(path)) && !is_mount_point(paths, path))
            return false;
    return true;
}

} // namespace rdmaname
