#include "cli/command_line.h"
#include "system/log.h"
#include "system/netlink.h"
#include "system/process.h"

#include <unistd.h>

int main(int argc, char** argv) {
    using namespace rdmaname;
    reserve_standard_files();
    log_to_terminal();
    NetlinkKernel kernel;
    return static_cast<int>(
        run_command_line({argv + std::min(argc, 1), argv + argc}, {.kernel = kernel, .is_root = geteuid() == 0}));
}
