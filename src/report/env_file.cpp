#include "report/env_file.h"

#include "report/consumers.h"
#include "system/files.h"

namespace rdmaname {

void keep_env_file(const Lock& /*lock*/, const Paths& paths, const View& view) {
    constexpr std::size_t largest = std::size_t{1} << 20;
    if (!view.plan.state.settling.done)
        return;
    const Selection selection = select_ports(list_devices(paths, view), *view.rules, {});
    const std::string text = assignment_lines(environment_for(default_consumers, selection));
    const std::string path = paths.run + "/env";
    if (text.empty())
        remove_file(path);
    else if (read_file(path, largest) != text)
        replace_file(path, text, Durability::memory);
}

} // namespace rdmaname
