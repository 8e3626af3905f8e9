// One host cannot tell whether its peers are in its partition, only whether it is in any.

#include "doctor/checks/checks.h"
#include "doctor/checks/roles.h"

#include <fmt/format.h>

namespace rdmaname {

Findings check_partition(const Facts& facts, const Adapter& adapter) {
    Findings findings;
    for (const auto& port : adapter.ports) {
        if (port.link != Link::infiniband || !port.active() || !is_for_jobs(facts, adapter, port))
            continue;
        const std::string name = fmt::format("{} port {}", adapter.label(), port.number);
        if (port.pkeys.empty())
            findings.push_back(unknown("cannot read the partition key of " + name));
        else if (std::ranges::none_of(port.pkeys, std::mem_fn(&PartitionKey::full_member)))
            findings.push_back(
                {.code = Code::partition,
                 .severity = Severity::warning,
                 .device = adapter.name,
                 .message =
                     name + " is a full member of no partition: its key is " + telling_key(port.pkeys).value().str(),
                 .fix = {facts.system.azure ? "Recreate the VMs in one availability set, or in one scale set with "
                                              "singlePlacementGroup=true."
                                            : "Make the port a full member, in the subnet manager's partitions.conf."},
                 .why = "Two limited members cannot talk, so traffic to a host like this one times out."});
    }
    return findings;
}

} // namespace rdmaname
