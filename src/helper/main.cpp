// rdmaname-udev: run by udev for each event of an RDMA device, and by the package and a unit to prepare for that.

#include "drop_in.h"
#include "engine/guard.h"
#include "store/active_rules.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/log.h"

#include <cstdio>
#include <cstdlib>

namespace rdmaname {
namespace {

constexpr const char* usage = R"(Usage: rdmaname-udev [-v]
       rdmaname-udev [-v] DEVICE POLICY [NAME]
       rdmaname-udev --guard | --unguard | --hold

Names the RDMA device of the udev event in ACTION and DEVPATH, and prints RDMANAME_RULE=FILE:LINE.
With a POLICY it acts as rdma_rename does: NAME_KERNEL, NAME_FIXED, NAME_GUID, NAME_ONBOARD,
NAME_PCI or NAME_FALLBACK.

  -v         Log each decision
  --guard    Keep rdma-core's naming rule off our devices, for this boot
  --unguard  Undo that
  --hold     If no rules are in force yet, rename nothing until 'rdmaname apply' or a reboot
  --help     Show this help
  --version  Show the version

See rdmaname-udev(8).
)";

std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

Event udev_event() {
    return {environment("ACTION"), environment("SUBSYSTEM"), environment("DEVPATH"), environment("PCI_CLASS")};
}

void hold(const Paths& paths) {
    const Lock lock{paths};
    if (!load_active_rules(paths))
        save_active_rules(lock, paths, {.held = true, .machine = std::nullopt, .files = {}});
}

void serve_udev(const Paths& paths) {
    const Event event = udev_event();
    if (event.action.empty() || event.devpath.empty())
        throw Failure{"ACTION and DEVPATH are not set: this program is for udev to run; see --help"};
    NetlinkKernel kernel;
    if (const std::string rule = handle_event(paths, kernel, event); !rule.empty())
        std::printf("RDMANAME_RULE=%s\n", rule.c_str());
}

void run(const std::vector<std::string_view>& arguments) {
    const Paths paths;
    const std::string_view option = arguments.size() == 1 ? arguments.front() : "";
    if (arguments.empty())
        serve_udev(paths);
    else if (option == "--guard")
        renew_guard(Lock{paths}, paths);
    else if (option == "--unguard")
        remove_guard(paths);
    else if (option == "--hold")
        hold(paths);
    else if (option == "--help" || option == "-h")
        std::fputs(usage, stdout);
    else if (option == "--version")
        std::puts("rdmaname-udev " RDMANAME_VERSION);
    else
        throw Failure{"unexpected argument " + quote(arguments.back()) + "; see --help"};
}

} // namespace
} // namespace rdmaname

int main(int argc, char** argv) {
    using namespace rdmaname;
    reserve_standard_files();
    std::vector<std::string_view> arguments{argv + std::min(argc, 1), argv + argc};
    // udev keeps standard error only at its debug level.
    start_log("rdmaname-udev");
    log_to_syslog();
    log_to_terminal();
    if (std::erase(arguments, "-v") > 0)
        log_verbosely();
    try {
        if (arguments.size() > 1 || (argc > 0 && base_name(argv[0]) == "rdma_rename"))
            return act_as_rdma_rename({}, udev_event(), argc, argv);
        run(arguments);
        return EXIT_SUCCESS;
    } catch (const std::exception& error) {
        log_error(error.what());
        return EXIT_FAILURE;
    }
}
