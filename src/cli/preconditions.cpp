#include "cli/preconditions.h"

#include "report/no_devices.h"
#include "system/failure.h"
#include "system/log.h"

namespace rdmaname {

void require_root(const std::string& verb) {
    if (geteuid() != 0)
        throw Failure{"permission denied: 'rdmaname " + verb + "' must be run as root", EACCES};
}

void explain_if_no_devices(const Host& host) {
    if (host.devices.empty())
        log(Priority::info, why_no_devices(host));
}

} // namespace rdmaname
