// udev rules that rename RDMA devices.

#include "model/text.h"
#include "rivals/guard.h"
#include "rivals/search.h"
#include "rivals/udev/syntax.h"

namespace rdmaname {

namespace {

enum class Devices { ours, others };

bool is_only_for(Devices devices, const UdevLine& line) {
    return std::ranges::any_of(line.pairs, [&](const UdevPair& pair) {
        return pair.key == "ENV" && pair.attribute == "RDMANAME_RULE" && pair.is_match() &&
               (pair.pattern_matches("/file:1") == (pair.op == "==")) == (devices == Devices::ours);
    });
}

void search_udev_file(RivalSearch& search, const std::string& path, std::vector<Rival>& rivals) {
    const auto text = search.text_of(path);
    if (!text) {
        search.passed_over(printable(path) + " is a link that leads nowhere");
        return;
    }
    std::optional<std::string> skipped_until;
    std::vector<std::pair<std::size_t, std::string>> found;
    for (const auto& line : parse_udev_rules(*text)) {
        if (const UdevPair* label = line.find("LABEL"); label && label->value == skipped_until)
            skipped_until.reset();
        if (const UdevPair* jump = line.find("GOTO");
            jump && line.pairs.size() == 2 && is_only_for(Devices::ours, line))
            skipped_until = jump->value;
        for (const auto& pair : line.pairs)
            if (pair.runs() && !skipped_until && !is_only_for(Devices::others, line))
                if (auto how = search.renaming_by(pair.value))
                    found.emplace_back(line.number, std::move(*how));
    }
    if (found.empty())
        return;
    const std::string where = fmt::format("{}:{}", printable(path), found.front().first);
    const std::string more = found.size() > 1 ? " (and " + count_of(found.size() - 1, "more line") + ")" : "";
    rivals.push_back({where,
                      {Code::rival, Severity::error, "", where + " " + found.front().second + more,
                       "Translate the file with 'rdmaname import', then remove these lines. To keep them for other "
                       "devices, add ENV{RDMANAME_RULE}==\"\" to each, in a file that sorts after 59-."}});
}

} // namespace

std::vector<Rival> rivals_in_udev_rules(RivalSearch& search) {
    const Paths& paths = search.paths();
    std::vector<Rival> rivals;
    std::vector<std::string> directories{paths.udev_admin_rules, paths.udev_run + "/rules.d"};
    directories.insert(directories.end(), paths.udev_vendor_rules.begin(), paths.udev_vendor_rules.end());
    for (const auto& [name, path] : search.merged(directories, ".rules")) {
        // The guard covers rdma-core's own file, but not an admin's in its place.
        const bool guarded = name == guarded_rule && contains(paths.udev_vendor_rules, directory_name(path));
        if (!guarded && name != "59-rdmaname.rules")
            search_udev_file(search, path, rivals);
    }
    return rivals;
}

} // namespace rdmaname
