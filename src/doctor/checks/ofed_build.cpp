// OFED's modules are built for one kernel, and an update leaves them behind.

#include "doctor/checks/checks.h"
#include "doctor/checks/remedies.h"
#include "model/text.h"

namespace rdmaname {

Findings check_ofed_build(const Facts& facts, const Adapter& adapter) {
    // A container has OFED's libraries alone.
    if (!facts.ofed.installed || facts.ofed.built == true || !adapter.is_made_by(mellanox) || facts.system.container)
        return {};
    const std::string kernel = printable(facts.system.kernel);
    if (!facts.ofed.built)
        return adapter.has_device() ? Findings{}
                                    : Findings{unknown("cannot tell whether OFED is built for kernel " + kernel)};

    const std::string release = shell_word(facts.system.kernel);
    Fix fix{
        "Build it for this kernel, and reboot. Without DKMS, run 'mlnxofedinstall --add-kernel-support' from a "
        "release that knows this kernel; or boot the previous kernel. Under Secure Boot the modules must be signed.",
        install_commands(facts.system,
                         {"linux-headers-" + release, "kernel-devel-" + release, "kernel-default-devel"})};
    fix.commands.emplace_back("dkms autoinstall");
    const bool works = adapter.has_device();
    return {
        {.code = Code::ofed_not_built,
         .severity = error_if(!works),
         .message = (works ? "" : adapter.label() + " has no RDMA device: ") +
                    "OFED is installed, and not built for kernel " + kernel,
         .fix = std::move(fix),
         .why =
             works ? "The kernel's own driver has taken over. What needs OFED's, such as nvidia-peermem, will not load."
                   : "OFED's modules load only into the kernel that they were built for."}};
}

} // namespace rdmaname
