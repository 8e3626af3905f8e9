// An image that is not booted has no hardware to look at, but its files can already rule RDMA out.

#include "checks/checks.h"
#include "checks/remedies.h"

namespace rdmaname {

Remarks check_image(const Facts& facts) {
    if (facts.system.has_sysfs)
        return {};
    Remarks remarks;
    for (const char* name : {"ib_uverbs", "rdma_ucm"})
        if (const Module* module = facts.absent(name);
            module && (module->block != Module::Block::none || module->installed == false))
            remarks.push_back({.code = "no-module",
                               .saw = why_absent(facts, name),
                               .why = "A host that boots this image cannot use its RDMA devices.",
                               .fix = load_module(facts, name)});
    if (facts.providers && facts.providers->empty())
        remarks.push_back({.code = "no-provider",
                           .saw = "no provider is listed in /etc/libibverbs.d",
                           .why = "libibverbs leaves out every device that it has no provider for, without a word.",
                           .fix = {"Install the providers.", install_providers(facts.system)}});
    return remarks;
}

} // namespace rdmaname
