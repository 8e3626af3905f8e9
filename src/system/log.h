// The one way to log. Messages go through spdlog to the sinks that the program has added.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace spdlog::sinks {
class sink;
}

namespace rdmaname {

enum class Priority { error, warning, notice, info, debug };

// "RDMANAME_DEVICE=mlx5_ib0". Only the journal keeps these.
using LogFields = std::vector<std::string>;

// The message may hold outside text. Priority::debug is dropped until log_verbosely() is called.
void log(Priority priority, std::string_view message, const LogFields& fields = {});

// Forgets the sinks, and names the program for those that follow.
void start_log(const std::string& program);
void log_verbosely();
// Standard error, since standard output is for results.
void log_to_terminal();
void log_to_syslog();
void log_to(std::shared_ptr<spdlog::sinks::sink> sink);

// spdlog's messages have no fields, and its levels no "notice". A sink asks here for those of the one in hand.
struct LogEntry {
    Priority priority = Priority::info;
    const LogFields* fields = nullptr;
};
const LogEntry& current_log_entry();

} // namespace rdmaname
