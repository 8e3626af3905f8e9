#include "helper/drop_in.h"

#include "helper/policy.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/log.h"
#include "system/machine.h"
#include "system/sysfs.h"

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace rdmaname {

namespace {

// A failure that rdma_rename has too. It tells only the system log, and scripts may count on that.
class QuietFailure : public Failure {
public:
    using Failure::Failure;
};

struct Found {
    KernelDevice device;
    std::string parent;
};

std::optional<Found> find_by_name(const Paths& paths, Kernel& kernel, const std::string& name) {
    for (auto& device : kernel.list())
        if (device.name == name) {
            const auto facts = read_device(paths, name);
            return Found{std::move(device), facts ? facts->parent : ""};
        }
    return std::nullopt;
}

// The event's name may by now be another card's, so its device is the one under the parent in DEVPATH.
std::optional<Found> find_by_event(const Paths& paths, Kernel& kernel, const Event& event) {
    const std::string directory{directory_name(event.devpath)};
    const auto names = list_directory(paths.sys + directory);
    const bool only_child = names.size() == 1 && !directory.starts_with("/devices/virtual/");
    auto found = find_by_name(paths, kernel, only_child ? names.front() : std::string{base_name(event.devpath)});
    if (!found || found->parent != directory_name(directory))
        return std::nullopt;
    // What sysfs said belongs to this index only if it still has that name.
    const auto again = kernel.get(found->device.index);
    return again && again->name == found->device.name ? found : std::nullopt;
}

void rename_by_policy(const Paths& paths, const Event& event, const std::vector<std::string>& words) {
    const auto policy = parse_policy(words[1]);
    if (!policy)
        throw QuietFailure{"unknown policy " + quote(words[1])};
    if (policy == Policy::fixed && words.size() < 3)
        throw QuietFailure{"NAME_FIXED needs a name"};
    if (policy == Policy::kernel || switched_off(paths))
        return;

    NetlinkKernel kernel;
    const bool own_event = event.subsystem == "infiniband" && base_name(event.devpath) == words[0];
    const auto found = own_event ? find_by_event(paths, kernel, event) : find_by_name(paths, kernel, words[0]);
    // rdma-core's rule runs in every add event, and must not take back the name that an earlier rule has just given.
    if (!found || (policy != Policy::fixed && found->device.name != words[0]))
        throw QuietFailure{"there is no RDMA device " + quote(words[0])};
    if (found->device.named_by_user)
        return;

    const auto text =
        policy == Policy::fixed ? words[2] : policy_name(*policy, found->device, paths.sys + found->parent);
    if (!text)
        throw QuietFailure{words[1] + " gives " + printable(words[0]) + " no name"};
    const std::string action = "cannot rename " + printable(words[0]) + " to " + quote(*text) + ": ";
    const auto name = DeviceName::parse(*text);
    if (!name)
        throw Failure{action + "the name " + DeviceName::problem(*text).value_or("")};
    if (const int error = kernel.rename(found->device.index, *name); error != 0)
        throw Failure{action + rename_failure(error), error};
    log(Priority::debug, "renamed " + printable(found->device.name) + " to " + *text);
    std::puts(text->c_str());
}

} // namespace

int act_as_rdma_rename(const Paths& paths, const Event& event, int argc, char** argv) {
    bool verbose = false;
    for (int option = 0; argc >= 3 && (option = getopt(argc, argv, "v")) != -1; verbose = true)
        if (option != 'v')
            return EXIT_FAILURE;
    if (argc - optind < 2)
        return EXIT_FAILURE;

    const bool on_terminal = isatty(STDERR_FILENO) == 1;
    start_log("rdmaname-udev");
    log_to_syslog();
    if (on_terminal)
        log_to_terminal();
    if (verbose)
        log_verbosely();
    try {
        rename_by_policy(paths, event, {argv + optind, argv + argc});
        return EXIT_SUCCESS;
    } catch (const Failure& failure) {
        if (!on_terminal && !dynamic_cast<const QuietFailure*>(&failure))
            log_to_terminal();
        log(Priority::error, failure.what());
    }
    return EXIT_FAILURE;
}

} // namespace rdmaname
