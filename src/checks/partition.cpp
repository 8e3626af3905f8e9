// One host cannot tell whether its peers are in its partition, only whether it is in any.

#include "checks/checks.h"
#include "checks/roles.h"
#include "model/text.h"

namespace rdmaname {

Remarks check_partition(const Facts& facts, const Adapter& adapter) {
    Remarks remarks;
    for (const auto& port : adapter.ports) {
        if (port.link != Link::infiniband || !port.active() || !is_for_jobs(facts, adapter, port))
            continue;
        const std::string name = adapter.label() + " port " + std::to_string(port.number);
        if (port.pkeys.empty())
            remarks.push_back(unknown("cannot read the partition key of " + name));
        else if (std::none_of(port.pkeys.begin(), port.pkeys.end(), std::mem_fn(&PartitionKey::full_member)))
            remarks.push_back(
                {.level = Remark::Level::warning,
                 .code = "partition",
                 .device = adapter.name,
                 .saw = name + " is a full member of no partition: its key is " + telling_key(port.pkeys).value().str(),
                 .why = "Two limited members cannot talk, so traffic to a host like this one times out.",
                 .fix = {facts.system.azure
                             ? "Recreate the VMs in one availability set, or in one scale set with "
                               "singlePlacementGroup=true."
                             : "Make the port a full member, in the subnet manager's partitions.conf."}});
    }
    return remarks;
}

} // namespace rdmaname
