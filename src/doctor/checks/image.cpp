// An image that is not booted has no hardware to look at, but its files can already rule RDMA out.

#include "doctor/checks/checks.h"
#include "doctor/checks/remedies.h"

namespace rdmaname {

Findings check_image(const Facts& facts) {
    if (facts.system.has_sysfs)
        return {};
    Findings findings;
    for (const char* name : {"ib_uverbs", "rdma_ucm"})
        if (const Module* module = facts.absent(name);
            module && (module->block != Module::Block::none || module->installed == false))
            findings.push_back({.code = Code::no_module,
                                .message = why_absent(facts, name),
                                .fix = load_module(facts, name),
                                .why = "A host that boots this image cannot use its RDMA devices."});
    if (facts.providers && facts.providers->empty())
        findings.push_back({.code = Code::no_provider,
                            .message = "no provider is listed in /etc/libibverbs.d",
                            .fix = {"Install the providers.", install_providers(facts.system)},
                            .why = "libibverbs leaves out every device that it has no provider for, without a word."});
    return findings;
}

} // namespace rdmaname
