#include "cli/preconditions.h"

#include "report/no_devices.h"
#include "system/failure.h"
#include "system/log.h"

namespace rdmaname {

void require_root(const Platform& platform, const std::string& verb) {
    if (!platform.is_root)
        throw Failure{"permission denied: 'rdmaname " + verb + "' must be run as root", EACCES};
}

void explain_if_no_devices(const Host& host) {
    if (host.devices.empty())
        log(Priority::info, why_no_devices(host));
}

} // namespace rdmaname
