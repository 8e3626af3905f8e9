// MANA's provider long had raw-packet queue pairs alone. Distributions backport, so only a trial tells.

#include "doctor/checks/checks.h"
#include "doctor/checks/remedies.h"
#include "doctor/checks/roles.h"

#include <cstring>

namespace rdmaname {

Findings check_mana(const Facts& facts, const Adapter& adapter) {
    if (adapter.verbs.reached != ProbeResult::Reached::no_rc || !why_no_rc(adapter).empty())
        return {};
    // The trial itself locks memory.
    if (adapter.verbs.error == ENOMEM)
        return {unknown("cannot tell whether " + adapter.label() + " has RC: too little memory may be locked")};
    return {{.code = Code::no_rc,
             .device = adapter.name,
             .message = adapter.label() + ", a MANA device, cannot make an RC queue pair: " +
                        std::strerror(static_cast<int>(adapter.verbs.error)),
             .fix = {"On a size that offers RDMA, update the kernel, and rdma-core to 57 or later (on Ubuntu 24.04, to "
                     "50.0-2ubuntu0.1). Keep the kernel's own ib_core, not OFED's.",
                     install_commands(facts.system, {"rdma-core ibverbs-providers", "rdma-core libibverbs"})},
             .why = "rping, UCX and MPI need RC. MANA has it only on some sizes, with a recent kernel and provider."}};
}

} // namespace rdmaname
