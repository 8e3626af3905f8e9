// Is there anything that could do RDMA?

#include "doctor/checks/checks.h"
#include "doctor/checks/roles.h"
#include "model/text.h"

namespace rdmaname {

namespace {

Fix soft_roce(const Facts& facts) {
    const auto netdev =
        std::ranges::find_if(facts.netdevs, [](const Netdev& n) { return n.is_ethernet() && n.up && n.has_address(); });
    return {std::string{facts.system.azure
                            ? "Use a size with InfiniBand: most have an 'r' after the core count, as HB120rs has."
                            : "Fit an adapter, or pass one through to this machine."} +
                " To learn or to test, soft-RoCE runs on any Ethernet interface.",
            {"modprobe -a rdma_rxe rdma_ucm",
             "rdma link add rxe0 type rxe netdev " +
                 (netdev == facts.netdevs.end() ? "INTERFACE" : shell_word(netdev->name))}};
}

} // namespace

Findings check_any_adapter(const Facts& facts) {
    if (facts.network_direct)
        return {};
    std::vector<std::string> useless;
    for (const auto& adapter : facts.adapters) {
        const std::string why = why_never_for_jobs(facts, adapter);
        if (why.empty())
            return {};
        useless.push_back(adapter.label() + " is " + why);
    }
    return {{.code = Code::no_adapter,
             .message = useless.empty()
                            ? "there is no RDMA device, and no adapter on the PCI bus that is known to make one"
                            : "there is no adapter for RDMA jobs: " + join(useless, "; "),
             .fix = soft_roce(facts),
             .why = "Programs find no device, or one that reaches no other host."}};
}

} // namespace rdmaname
