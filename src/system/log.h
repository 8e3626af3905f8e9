// The one way to log. Messages go through spdlog to the sinks that the program has added.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace spdlog::sinks {
class sink;
}

namespace rdmaname {

// The lowest five of spdlog's levels, under the names that the journal has for them.
enum class Priority { debug, info, notice, warning, error };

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

// spdlog's messages have no fields. A sink asks here for those of the one in hand.
const LogFields& current_log_fields();

} // namespace rdmaname
