#include "system/log.h"

#include "model/text.h"

#include <array>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/sinks/syslog_sink.h>

namespace rdmaname {
namespace {

LogEntry entry_in_hand;

spdlog::logger& logger() {
    static spdlog::logger instance{"rdmaname"};
    return instance;
}

spdlog::level::level_enum level_of(Priority priority) {
    using namespace spdlog::level;
    constexpr std::array levels{err, warn, info, info, debug};
    return levels.at(static_cast<std::size_t>(priority));
}

// "rdmaname: warning: ...". Errors, and what is only news, have no label.
class TerminalFormatter final : public spdlog::formatter {
public:
    void format(const spdlog::details::log_msg& message, spdlog::memory_buf_t& out) override {
        const std::string line = std::string{message.logger_name.data(), message.logger_name.size()} +
                                 (message.level == spdlog::level::warn ? ": warning: " : ": ") +
                                 std::string{message.payload.data(), message.payload.size()} + "\n";
        out.append(line.data(), line.data() + line.size());
    }

    std::unique_ptr<spdlog::formatter> clone() const override { return std::make_unique<TerminalFormatter>(); }
};

} // namespace

void log(Priority priority, std::string_view message, const LogFields& fields) {
    const std::string line = printable(message);
    entry_in_hand = {priority, &fields};
    logger().log(level_of(priority), spdlog::string_view_t{line});
    entry_in_hand = {};
}

void start_log(const std::string& program) {
    logger() = spdlog::logger{program};
}

void log_verbosely() {
    logger().set_level(spdlog::level::debug);
}

void log_to_terminal() {
    auto sink = std::make_shared<spdlog::sinks::stderr_sink_st>();
    sink->set_formatter(std::make_unique<TerminalFormatter>());
    log_to(std::move(sink));
}

void log_to_syslog() {
    log_to(std::make_shared<spdlog::sinks::syslog_sink_st>(logger().name(), LOG_PID, LOG_DAEMON, false));
}

void log_to(std::shared_ptr<spdlog::sinks::sink> sink) {
    logger().sinks().push_back(std::move(sink));
}

const LogEntry& current_log_entry() {
    return entry_in_hand;
}

} // namespace rdmaname
