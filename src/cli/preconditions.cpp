#include "cli/preconditions.h"

#include "report/no_devices.h"
#include "store/vpd_cache.h"
#include "system/failure.h"
#include "system/log.h"
#include "system/machine.h"

namespace rdmaname {

void require_root(const Platform& platform, const std::string& verb) {
    if (!platform.is_root)
        throw Failure{"permission denied: 'rdmaname " + verb + "' must be run as root", EACCES};
}

void read_vpds_if_root(const Platform& platform) {
    const Paths& paths = platform.paths;
    try {
        if (platform.is_root && !is_outside_host_namespace(paths) && !is_out_of_udevs_reach(paths))
            learn_from_all_vpds(paths);
    } catch (const Failure& failure) {
        log(Priority::warning, failure.what());
    }
}

void explain_if_no_devices(const Host& host) {
    if (host.devices.empty())
        log(Priority::info, why_no_devices(host));
}

} // namespace rdmaname
