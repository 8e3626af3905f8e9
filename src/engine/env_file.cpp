#include "engine/env_file.h"

#include "engine/list_devices.h"
#include "jobs/consumers.h"
#include "system/files.h"

namespace rdmaname {

void save_env_file(const RecordLock& /*lock*/, const Paths& paths, const PlanContext& context) {
    constexpr std::size_t largest = std::size_t{1} << 20;
    if (!context.plan.state.settling.done)
        return;
    const Selection selection = select_ports(list_port_links(paths, context), {});
    // A line with an error may be the one that says which ports are meant.
    const std::string text =
        context.rules->errors.empty() ? assignment_lines(environment_for(default_consumers, selection)) : "";
    const std::string path = paths.run + "/env";
    if (text.empty())
        remove_file(path);
    else if (read_file(path, largest) != text)
        replace_file(path, text, Durability::memory);
}

} // namespace rdmaname
