#include "helper/log.h"

#include <cstdio>

namespace rdmaname {

void HelperLog::operator()(int priority, const std::string& message) const {
    if (priority == LOG_DEBUG && !verbose_)
        return;
    openlog("rdmaname-udev", LOG_PID, LOG_DAEMON);
    syslog(priority, "%s", message.c_str());
    if (to_stderr_)
        std::fprintf(stderr, "rdmaname-udev: %s\n", message.c_str());
}

} // namespace rdmaname
