#include "report/log.h"

#include "model/text.h"

#include <array>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace rdmaname {

void log(Priority priority, std::string_view message) {
    static spdlog::logger logger = [] {
        spdlog::logger made{"rdmaname", std::make_shared<spdlog::sinks::stderr_sink_st>()};
        made.set_pattern("%n: %v");
        return made;
    }();
    constexpr std::array levels{spdlog::level::err, spdlog::level::warn, spdlog::level::info, spdlog::level::info};
    const std::string line = (priority == Priority::warning ? "warning: " : "") + printable(message);
    logger.log(levels.at(static_cast<std::size_t>(priority)), spdlog::string_view_t{line});
}

} // namespace rdmaname
