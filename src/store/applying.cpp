#include "store/applying.h"

#include "store/rule_directories.h"
#include "system/files.h"

namespace rdmaname {
namespace {

constexpr std::string_view renumbering = "renumber\n";

std::string applying_path(const Paths& paths) {
    return paths.run + "/applying";
}

} // namespace

bool is_applying(const Paths& paths) {
    return exists(applying_path(paths));
}

std::optional<Applying> load_applying(const Paths& paths) {
    const auto text = read_file(applying_path(paths), 8 * most_rule_bytes);
    if (!text)
        return std::nullopt;
    if (text->starts_with(renumbering))
        return Applying{Mode::renumber, parse_snapshot(std::string_view{*text}.substr(renumbering.size()))};
    return Applying{Mode::apply, parse_snapshot(*text)};
}

void begin_applying(const Lock& /*lock*/, const Paths& paths, const Snapshot& snapshot, Mode mode) {
    const std::string prefix{mode == Mode::renumber ? renumbering : ""};
    replace_file(applying_path(paths), prefix + format_snapshot(snapshot), Durability::memory);
}

void end_applying(const Lock& /*lock*/, const Paths& paths) {
    remove_file(applying_path(paths));
}

} // namespace rdmaname
