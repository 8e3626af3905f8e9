// The modules between a device and a program.

#include "doctor/checks/checks.h"
#include "doctor/checks/remedies.h"

namespace rdmaname {

Findings check_core_modules(const Facts& facts, const Adapter& adapter) {
    const auto fault = [&](Severity severity, const std::string& module, const char* why) {
        return Findings{{.code = Code::no_module,
                         .severity = severity,
                         .message = why_absent(facts, module),
                         .fix = load_module(facts, module),
                         .why = why}};
    };
    if (facts.absent("ib_uverbs"))
        return fault(Severity::error, "ib_uverbs", "No program can list or open an RDMA device without it.");
    if (facts.absent("rdma_ucm"))
        return fault(Severity::error, "rdma_ucm", "rping, and all that connects through librdmacm, fails without it.");
    if (facts.absent("ib_umad") && adapter.is_infiniband())
        return fault(Severity::warning, "ib_umad", "ibstat, ibping and other management tools need it. Jobs do not.");
    return {};
}

} // namespace rdmaname
