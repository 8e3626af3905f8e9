// The names that rdma-core's rdma_rename makes, quirks included: the same hardware must get the same name.
#pragma once

#include "system/netlink.h"

namespace rdmaname {

enum class Policy { kernel, fixed, guid, onboard, pci, fallback };

std::optional<Policy> parse_policy(std::string_view word);

// For the policies that compute a name. `parent` is the directory of the device's parent in sysfs.
std::optional<std::string> policy_name(Policy policy, const KernelDevice& device, const std::string& parent);

} // namespace rdmaname
