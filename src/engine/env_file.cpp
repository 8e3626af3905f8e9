#include "engine/env_file.h"

#include "jobs/consumers.h"
#include "system/files.h"

namespace rdmaname {

void save_env_file(const RecordLock& /*lock*/, const Paths& paths, const Selection& job_ports) {
    constexpr std::size_t largest = std::size_t{1} << 20;
    const std::string text = assignment_lines(environment_for(default_consumers, job_ports));
    const std::string path = paths.run + "/env";
    if (text.empty())
        remove_file(path);
    else if (read_file(path, largest) != text)
        replace_file(path, text, Durability::memory);
}

} // namespace rdmaname
