// systemd units that rename RDMA devices.

#include "model/text.h"
#include "rivals/search.h"
#include "system/image.h"

#include <set>

namespace rdmaname {

namespace {

std::optional<Rival> rival_in_unit_file(RivalSearch& search, const std::string& path, const std::string& unit,
                                        Severity severity) {
    const std::string text = search.text_of(path).value_or("");
    std::size_t number = 0;
    std::string logical;
    for (const auto physical : split(text, '\n')) {
        number++;
        logical += trim(physical);
        if (logical.ends_with('\\')) {
            logical.back() = ' ';
            continue;
        }
        const std::string line = std::exchange(logical, "");
        const auto command = line.find_first_not_of("=-+!@: ", line.find('='));
        if (!line.starts_with("Exec") || command == std::string::npos)
            continue;
        if (const auto how = search.renaming_by(line.substr(command))) {
            const std::string where = fmt::format("{}:{}", printable(path), number);
            return Rival{where,
                         {Code::rival, severity, "",
                          where + " " + *how + (severity == Severity::error ? "" : "; the unit is not enabled"),
                          "Run 'systemctl disable --now " + printable(unit) +
                              "', the same for any timer that starts it, and delete or mask the unit."}};
        }
    }
    return std::nullopt;
}

} // namespace

std::vector<Rival> rivals_in_units(RivalSearch& search) {
    const Paths& paths = search.paths();
    std::set<std::string> wanted;
    for (const auto& directory : paths.units)
        for (const auto& name : search.entries(directory))
            if (name.ends_with(".wants") || name.ends_with(".requires"))
                for (const auto& link : search.entries(directory + "/" + name))
                    wanted.insert(link.substr(0, std::min(link.find('@'), link.rfind('.'))));

    std::vector<Rival> rivals;
    for (const auto& [name, path] : search.merged(paths.units, ".service")) {
        if (name.starts_with("rdmaname") || is_mask(paths.root, path))
            continue;
        // A timer or a path unit of the same name starts it too.
        const bool enabled = wanted.contains(name.substr(0, std::min(name.find('@'), name.rfind('.'))));
        std::vector<std::string> drop_ins;
        for (const auto& directory : paths.units)
            drop_ins.push_back(directory + "/" + name + ".d");
        auto found = rival_in_unit_file(search, path, name, error_if(enabled));
        for (const auto& [drop_in_name, drop_in] : search.merged(drop_ins, ".conf"))
            if (!found)
                found = rival_in_unit_file(search, drop_in, name, error_if(enabled));
        if (found)
            rivals.push_back(std::move(*found));
    }
    return rivals;
}

} // namespace rdmaname
