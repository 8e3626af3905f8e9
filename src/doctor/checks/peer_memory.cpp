// GPUDirect: an adapter reaches a GPU's memory through a peer-memory module, or through dma-buf.

#include "doctor/checks/checks.h"
#include "doctor/checks/roles.h"

namespace rdmaname {

Findings check_peer_memory(const Facts& facts) {
    const bool has_fabric = std::ranges::any_of(facts.adapters, [&](const Adapter& a) {
        return a.has_device() && a.is_made_by(mellanox) && why_not_for_jobs(facts, a).empty();
    });
    if (!facts.gpu || facts.gpu->peer_memory || !has_fabric)
        return {};
    if (facts.lacks(modules_directory))
        return {unknown(not_in_copy(modules_directory, "whether nvidia-peermem is loaded"))};
    if (facts.gpu->open_modules && Version::parse(facts.system.kernel) >= Version{{5, 12}})
        return {note("nvidia-peermem is not loaded: GPUDirect works only for programs that use dma-buf")};
    return {{.code = Code::no_peer_memory,
             .severity = Severity::warning,
             .message = "there is an NVIDIA GPU, and nvidia-peermem is not loaded",
             .fix = {"Load it now, at every boot, and after openibd restarts. If modprobe says 'Invalid argument', "
                     "build the GPU driver again after installing OFED.",
                     {"modprobe nvidia-peermem", "echo nvidia-peermem >/etc/modules-load.d/nvidia-peermem.conf"}},
             .why = "GPU memory cannot be registered, so NCCL copies through the host and runs slowly."}};
}

} // namespace rdmaname
