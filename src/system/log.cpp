#include "system/log.h"

#include "model/text.h"

#include <spdlog/spdlog.h>
// In spdlog 1.5, which EPEL 8 has, the syslog sink needs the header above.
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/sinks/syslog_sink.h>

namespace rdmaname {
namespace {

const LogFields* fields_in_hand = nullptr;

constexpr spdlog::level::level_enum level_of(Priority priority) {
    return static_cast<spdlog::level::level_enum>(priority);
}
static_assert(level_of(Priority::debug) == spdlog::level::trace && level_of(Priority::error) == spdlog::level::err);

spdlog::logger new_logger(const std::string& program) {
    spdlog::logger logger{program};
    logger.set_level(level_of(Priority::info));
    return logger;
}

spdlog::logger& logger() {
    static spdlog::logger instance = new_logger("rdmaname");
    return instance;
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
    fields_in_hand = &fields;
    logger().log(level_of(priority), spdlog::string_view_t{line});
    fields_in_hand = nullptr;
}

void start_log(const std::string& program) {
    logger() = new_logger(program);
}

void log_verbosely() {
    logger().set_level(level_of(Priority::debug));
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

const LogFields& current_log_fields() {
    return *fields_in_hand;
}

} // namespace rdmaname
