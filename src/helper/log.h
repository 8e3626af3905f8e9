#pragma once

#include <string>
#include <syslog.h>

namespace rdmaname {

// Standard output is udev's result channel, and it keeps standard error only at debug level, so this goes to syslog
// too. It is plain syslog(3) because all that the helper links is paid for at every event.
class HelperLog {
public:
    explicit HelperLog(bool verbose, bool to_stderr = true) : verbose_{verbose}, to_stderr_{to_stderr} {}

    // LOG_DEBUG is dropped without -v.
    void operator()(int priority, const std::string& message) const;

private:
    bool verbose_;
    bool to_stderr_;
};

} // namespace rdmaname
