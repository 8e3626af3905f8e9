// The adapters that we know, and the software that each needs.
#pragma once

#include <string_view>

namespace rdmaname {

constexpr std::string_view mellanox = "15b3:";
constexpr std::string_view microsoft = "1414:";
constexpr std::string_view amazon = "1d0f:";

struct DriverStack {
    std::string_view pci_id; // or its start
    std::string_view driver;
    std::string_view rdma_module;
    std::string_view provider;
};

// Null for a function that is not known to do RDMA.
const DriverStack* driver_stack_of(std::string_view pci_id);

// A guest has no physfn link by which to tell.
bool is_mellanox_vf(std::string_view pci_id);

} // namespace rdmaname
