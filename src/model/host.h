#pragma once

#include "model/card.h"

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace rdmaname {

// Time since boot.
using Time = std::chrono::milliseconds;

// DMI fields by file name. One that cannot be read is absent.
using Dmi = std::map<std::string, std::string>;

struct Device {
    std::uint32_t index = 0; // the kernel's; the only handle that a rename does not change
    std::string name;
    std::string parent; // the parent's DEVPATH: "/devices/pci0101:00/0101:00:00.0"
    bool sub_device = false;
    Card card;

    std::string devpath() const { return parent + "/infiniband/" + name; }
    bool operator==(const Device&) const = default;
};

// A physical PCI function of a network class that has no RDMA device.
struct IdleFunction {
    PciAddress pci;
    std::string pci_id;
    std::string driver;
    bool infiniband_class = false;
    bool bonded = false;

    bool operator==(const IdleFunction&) const = default;
};

// What the machine looks like at one moment.
struct Host {
    std::vector<Device> devices;
    Dmi dmi;
    std::vector<IdleFunction> idle;
    // Names that the kernel refused although no listed device has them: another network namespace holds them.
    std::vector<std::string> hidden_names;
};

} // namespace rdmaname
