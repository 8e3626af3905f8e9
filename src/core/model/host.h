// The machine at one moment: its RDMA devices, its PCI functions and its GPUs.
#pragma once

#include "model/card.h"
#include "model/device_name.h"

#include <chrono>
#include <map>

namespace rdmaname {

// mlx5_bond_0, bnxt_re_bond0.
constexpr bool is_bond_name(std::string_view name) {
    return name.find("_bond") != std::string_view::npos;
}

// A PCI function of a network class.
struct PciFunction {
    PciAddress pci;
    std::string pci_id;
    std::string driver;
    bool infiniband_class = false;
    bool bonded = false; // it is in one bond with another function of its card
    bool ethernet_class = false;
    bool beside_switchdev = false; // another function of its card has a device in switchdev mode

    // By vfio or pci-stub, for a guest or for DPDK.
    bool is_passed_through() const { return driver.find("vfio") != std::string::npos || driver == "pci-stub"; }
    bool is_hosts_infiniband() const { return infiniband_class && !is_passed_through(); }

    // A bond or a shared e-switch leaves a card one RDMA device. Returns whether this function is part of that device,
    // which we first saw as `first_name`. The driver's own name decides, since not every bond becomes a hardware LAG.
    bool is_lag_member_into(const Card& card, std::string_view first_name) const {
        return card.kind == Kind::physical && card.pci && card.pci != pci && on_one_card(pci, *card.pci) &&
               driver == card.driver &&
               (is_bond_name(first_name) || ((bonded || beside_switchdev) && !DeviceName::is_kernel_name(first_name)));
    }

    // Many PCI ids serve both link layers, and the class tells which is in use.
    Link link() const { return infiniband_class ? Link::infiniband : ethernet_class ? Link::ethernet : Link::unknown; }

    bool operator==(const PciFunction&) const = default;
};

// From the root port down to a function, which is the last.
using PciPath = std::vector<PciAddress>;

// From the function's DEVPATH, or a link to it. If that does not lead to `function`, the path is the function alone.
PciPath pci_path(std::string_view devpath, const PciAddress& function);

// The inverse of pci_path(): a partial DEVPATH that parses to the same path.
std::string devpath_of(const PciPath& path);

struct PciEndpoint {
    PciAddress pci;
    PciPath path;
    std::string pci_id;
    std::optional<unsigned> numa_node;
    Link link = Link::unknown; // if its PCI class tells

    bool operator==(const PciEndpoint&) const = default;
};

// A ConnectX-8 or later may have a second PCI function, beside its GPU, through which it reaches that GPU's memory.
struct DataDirect {
    PciAddress card;
    std::optional<PciEndpoint> dma_function{};
    std::string doubt{}; // why it is unknown whether the card has a DMA function, as a clause
};

struct Topology {
    std::vector<PciEndpoint> gpus; // in PCI order, in which nvidia-smi numbers them
    // Physical network functions with no RDMA device in sight. Such a card keeps its place beside a GPU.
    std::vector<PciEndpoint> deviceless;
    std::vector<PciEndpoint> dma_functions{};
    std::vector<DataDirect> data_direct{}; // of the cards that have a DMA function, or may have one

    // Turns positions in another list of GPUs into the numbers that those GPUs have now. Absent ones are left out.
    std::vector<unsigned> numbers_now(const std::vector<unsigned>& positions,
                                      const std::vector<PciEndpoint>& list) const;
    // Null for a function of any other card.
    const DataDirect* data_direct_of(const PciAddress& function) const;
    // The function with the path and NUMA node that pairing uses: those of its DMA function, if it has one.
    PciEndpoint placed(PciEndpoint function) const;
    // Why the place of one of the functions is unknown; empty if all are known.
    std::string doubt_about(const std::vector<PciEndpoint>& functions) const;
};

constexpr std::string_view nvidia = "10de:";
constexpr std::string_view amd = "1002:";

// Time since boot.
using Time = std::chrono::milliseconds;

// DMI fields by file name. One that cannot be read is absent.
using Dmi = std::map<std::string, std::string>;

// Microsoft is the vendor of every Hyper-V guest. Only Azure sets this tag.
constexpr const char* azure_dmi_field = "chassis_asset_tag";

inline bool is_azure(const Dmi& dmi) {
    const auto tag = dmi.find(azure_dmi_field);
    return tag != dmi.end() && tag->second == "7783-7084-3265-9085-8269-3286-77";
}

// What a rule can ask of the machine as a whole.
struct Machine {
    Dmi dmi{};
    std::optional<unsigned> cpus{};
};

// What changes when a virtual machine is resized.
struct VmSize {
    unsigned cpus = 0;
    unsigned memory_mib = 0; // installed; 0 if it is not known

    bool operator==(const VmSize&) const = default;
};

// There is no size on bare metal.
inline bool is_resize(const std::optional<VmSize>& from, const std::optional<VmSize>& to) {
    return from && to &&
           (from->cpus != to->cpus || (from->memory_mib != to->memory_mib && from->memory_mib && to->memory_mib));
}

// Why a card may have no device in the kernel's list.
enum class Presence {
    listed,
    in_other_netns, // its device is in another network namespace
    lag_member,     // another function of the card has the device for both, as in a bond
    reregistering,  // it is changing to or from one of the two above, or being removed
    absent,         // it is not there: we remember it, or a rule asks for it
};

struct Device {
    // The index of a device that the kernel has not listed to us since ib_core was loaded. Real ones count up from 0.
    static constexpr std::uint32_t no_index = 1U << 30;

    std::uint32_t index = 0; // the kernel's; the only handle that a rename does not change
    std::string name;
    std::string parent; // the parent's DEVPATH: "/devices/pci0101:00/0101:00:00.0"
    bool sub_device = false;
    Card card;
    Presence presence = Presence::listed;

    bool listed() const { return presence == Presence::listed; }
    bool has_index() const { return index < no_index; }
    std::string devpath() const { return parent + "/infiniband/" + name; }
    // Only for a device on a PCI function.
    PciEndpoint endpoint() const {
        return {card.pci.value(), pci_path(parent, card.pci.value()), card.pci_id, card.numa_node};
    }
    bool operator==(const Device&) const = default;
};

// How far the drivers have come with the functions that have no RDMA device.
struct Drivers {
    enum class Loader { none, udev, kernel, openibd };

    Loader loader = Loader::none;                       // who is at work, and may yet bring a device
    PciAddress probed{};                                // the function that the kernel is probing
    std::map<PciAddress, std::string> absent_modules{}; // the first module that each function is missing
    bool has_openibd = false;                           // which could load those modules

    bool are_loading() const { return loader != Loader::none; }
};

// What the machine looks like at one moment.
struct Host {
    std::vector<Device> devices;
    Machine machine;
    std::vector<PciFunction> deviceless; // physical network functions that have no RDMA device
    // Names that the kernel refused although no listed device has them: another network namespace holds them.
    std::vector<std::string> taken_names;
    // Devices that sysfs shows to be in another network namespace or re-registering. If this boot has not seen such a
    // device, only its function is known.
    std::vector<Device> in_other_netns{};
    Topology topology{}; // read only where it is needed
    // This process is in a container or another network namespace, so what is absent says nothing.
    bool confined = false;
    bool outside_host_namespace = false;
    std::vector<Device> inaccessible{}; // the kernel lists them, and a confined process may not open them
    // Set by a reader that waits less long than the service for a re-registering card.
    Time reregistration_deadline = Time::max();
    std::optional<VmSize> size{}; // read once a boot, with the record
    Drivers drivers{};            // see service/monitor/loading.h
};

} // namespace rdmaname
