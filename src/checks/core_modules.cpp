// The modules between a device and a program.

#include "checks/checks.h"
#include "checks/remedies.h"

namespace rdmaname {

Remarks check_core_modules(const Facts& facts, const Adapter& adapter) {
    const auto fault = [&](Remark::Level level, const std::string& module, const char* why) {
        return Remarks{{.level = level,
                        .code = "no-module",
                        .saw = why_absent(facts, module),
                        .why = why,
                        .fix = load_module(facts, module)}};
    };
    if (facts.absent("ib_uverbs"))
        return fault(Remark::Level::error, "ib_uverbs", "No program can list or open an RDMA device without it.");
    if (facts.absent("rdma_ucm"))
        return fault(Remark::Level::error, "rdma_ucm",
                     "rping, and all that connects through librdmacm, fails without it.");
    if (facts.absent("ib_umad") && adapter.is_infiniband())
        return fault(Remark::Level::warning, "ib_umad",
                     "ibstat, ibping and other management tools need it. Jobs do not.");
    return {};
}

} // namespace rdmaname
