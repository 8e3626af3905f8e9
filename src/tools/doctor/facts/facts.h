// All that `doctor` knows of a host: the listing, and what only `doctor` reads. Paths are the host's own, also under
// --root.
#pragma once

#include "model/driver_table.h"
#include "model/finding.h"
#include "model/text.h"
#include "ports/job_ports.h"
#include "ports/probe.h"

namespace rdmaname {

struct Gid {
    unsigned index = 0;
    std::string value; // as sysfs prints it
    bool roce_v2 = false;

    bool is_ipv4() const { return value.starts_with("0000:0000:0000:0000:0000:ffff:"); }
    bool routable() const { return roce_v2 && !value.starts_with("fe80"); }
};

// A port of the listing, with what only `doctor` reads.
struct PortFacts : Port {
    static constexpr unsigned disabled = 3; // a physical state

    PortRole role = PortRole::job;
    std::optional<unsigned> physical{}; // read only for a port that is not active
    // The slots that are not empty; nothing if the table cannot be read. On InfiniBand only slot 0 is read. Otherwise
    // reading stops at the first routable GID, unless a setting names a slot.
    std::optional<std::vector<Gid>> gids{};

    const Gid* routable_gid() const;
};

// A file of /dev/infiniband.
struct DeviceNode {
    enum class State { unknown, absent, other_file, present };

    std::string path;
    std::string number; // the device number that sysfs gives: "231:192"
    State state = State::unknown;
    unsigned mode = 0;
    unsigned group = 0;
    int open_error = 0;
};

// An RDMA device, or a PCI function without one. It points into the Facts.
struct Adapter {
    static inline const ListedDevice none{};

    const ListedDevice* listed = &none;
    const PciFunction* function = nullptr; // only if there is no RDMA device
    bool iwarp = false;
    std::vector<PortFacts> ports;
    std::optional<DeviceNode> node; // nothing if it has no uverbs entry
    ProbeResult verbs;
    std::optional<Finding> unreachable; // the finding of `verify`, if it is hung, is leaving, or needs a capability
    std::optional<Finding> left_out;    // the finding of `verify --fabric`, if jobs cannot use a `fabric` rule's device

    const std::string& name() const { return listed->device.name; }
    const Card& card() const { return listed->device.card; }
    std::optional<PciAddress> pci() const { return function ? function->pci : card().pci; }
    std::string pci_id() const { return function ? function->pci_id : card().pci ? card().pci_id : ""; }
    bool has_device() const { return !function; }
    bool is_made_by(std::string_view vendor) const { return pci_id().starts_with(vendor); }
    const DriverStack* driver_stack() const { return pci() ? driver_stack_of(pci_id()) : nullptr; }
    bool is_hung() const { return verbs.reached == ProbeResult::Reached::no_answer; }
    bool has_active_port() const { return std::ranges::any_of(ports, &Port::active); }
    bool has_role(PortRole role) const { return contains(ports, role, &PortFacts::role); }
    bool is_infiniband() const;
    // For a message: "mlx5_ib0", or "0101:00:00.0 (15b3:101c)".
    std::string label() const;
    std::string label(const Port& port) const { return fmt::format("{} port {}", label(), port.number); }
};

// A line of a configuration file.
struct Place {
    std::string file;
    std::size_t line = 0;

    std::string str() const { return fmt::format("{}:{}", file, line); }
};

struct Version {
    std::vector<unsigned> numbers;

    // The numbers that start the text: "24.10-1.1.4" gives 24, 10, 1, 1, 4.
    static Version parse(std::string_view text);
    std::string str() const { return join(numbers_as_text(numbers), "."); }
    bool known() const { return !numbers.empty(); }

    auto operator<=>(const Version&) const = default;
};

struct System {
    enum class Family { other, debian, red_hat, suse, azure_linux };

    bool live = true;       // it is the running host, and not a directory
    bool has_sysfs = true;  // an image that is not booted has none
    bool container = false; // unlike Host::confined, a network namespace alone does not count
    bool kubernetes = false;
    Family family = Family::other;
    std::string id; // of os-release
    Version version;
    std::string kernel;
};

// A kernel module that is needed and not loaded.
struct Module {
    enum class Block { none, blacklist, install, command_line };

    std::optional<bool> installed; // nothing if the kernel's module lists cannot be read
    Block block = Block::none;     // the strongest of those that apply
    std::vector<Place> lines;      // the lines of modprobe.d that block it
    std::string argument;          // the kernel argument that blocks it
};

// MLNX_OFED or DOCA-OFED.
struct Ofed {
    bool installed = false;
    bool running = false;
    bool has_openibd = false;
    std::optional<bool> built; // for the running kernel
    Version version;

    // Its ib_core then takes the place of the kernel's, and the kernel's other RDMA modules do not fit that.
    bool replaces_core() const { return built == true; }
};

// The RDMA channel of Azure's old sizes, which is no PCI function.
struct NetworkDirect {
    bool bound = false;
    std::optional<bool> dapl; // whether there is a dat.conf
};

struct Netdev {
    std::string name;
    unsigned type = 0; // ARPHRD_*
    std::string mac;
    bool up = false;
    std::optional<std::string> address; // its first IP address that is not link-local, or empty; nothing if unknown

    bool is_ipoib() const { return type == 32; }
    bool is_ethernet() const { return type == 1; }
    bool has_address() const { return address && !address->empty(); }
    bool is_usable() const { return up && has_address(); }
    // The six bytes by which Azure and cloud-init know an IPoIB interface, as "00:15:5d:33:ff:1d".
    std::string short_mac() const;
};

struct AzureAgent {
    std::string config; // its path
    std::optional<bool> rdma_enabled;
    // The rest is read only if RDMA is enabled.
    Version version;                                         // of the packaged daemon
    std::optional<bool> has_precondition;                    // both RDMA attributes are in SharedConfig
    std::string shared_address;                              // rdmaIPv4Address
    bool kvp_is_damaged = false;                             // the agent would reject the pool's IPoIB_Data
    std::optional<std::map<std::string, std::string>> pairs; // of IPoIB_Data: address by MAC, 12 digits
    bool has_ifconfig = false;
    std::string complaint; // the last RDMA error in the agent's log
};

constexpr std::uint64_t unlimited = UINT64_MAX;

struct Process {
    bool is_daemon = false; // otherwise it is this process, or the caller of sudo
    std::string name;
    std::string unit; // the systemd service that it runs in
    std::uint64_t soft = unlimited;
    std::uint64_t hard = unlimited; // of locked memory, in bytes
    bool exempt = false;            // by CAP_IPC_LOCK
    std::string user;
    bool in_slurm_job = false;
};

// A memlock line of limits.conf.
struct LimitLine {
    Place place;
    std::string domain;
    std::uint64_t bytes = 0;
};

// A variable of UCX, NCCL or an MPI that picks devices.
struct Setting {
    std::string variable;
    std::string value;
    std::optional<Place> place; // nothing for the environment
    std::string lead;           // what stands before the variable on its line: "export "
    bool shell_syntax = false;
    bool shares_line = false;

    // Nothing unless the variable picks a GID.
    std::optional<unsigned> gid_slot() const;
};

struct Gpu {
    bool peer_memory = false;
    bool open_modules = false;
};

constexpr const char* pci_devices_directory = "/sys/bus/pci/devices";
constexpr const char* pci_drivers_directory = "/sys/bus/pci/drivers";
constexpr const char* modules_directory = "/sys/module";
constexpr const char* rdma_devices_directory = "/sys/class/infiniband";
constexpr const char* verbs_directory = "/sys/class/infiniband_verbs";
constexpr const char* netdevs_directory = "/sys/class/net";
constexpr const char* nodes_directory = "/dev/infiniband";

// "the copy has no /sys/module, so it cannot tell whether mlx5_ib is loaded"
std::string not_in_copy(const std::string& directory, const std::string& question);

struct Unread {
    Layer layer = Layer::hardware;
    std::string message;
};

struct Facts {
    Facts() = default;
    Facts(Facts&&) = default; // never copied, because the adapters point into the listing

    Listing listing;
    std::vector<ListedDevice> inaccessible; // Host::inaccessible, with their ports
    System system;
    std::vector<Adapter> adapters; // in PCI order, and those without a PCI address last
    std::map<std::string, Module> absent_modules;
    Ofed ofed;
    std::optional<NetworkDirect> network_direct;
    std::optional<DeviceNode> rdma_cm;
    // For each provider in libibverbs.d, whether its library is installed. Read only where libibverbs cannot tell;
    // nothing if there is no user space to look at.
    std::optional<std::map<std::string, bool>> providers;
    std::vector<Netdev> netdevs;
    std::optional<AzureAgent> agent; // read only while no IPoIB interface has an address, or for NetworkDirect
    // The "duplicate mac found" line of cloud-init's last run, or empty. Nothing unless it configures the network.
    std::optional<std::string> cloud_init_failure;
    Findings naming;
    std::vector<Process> processes;
    std::vector<LimitLine> limit_lines;
    std::vector<Setting> settings;
    Findings lost_names; // in the files that have no parser
    std::optional<Gpu> gpu;

    // The kernel's directories that a copy of a host came without. An entry that is missing from them proves nothing.
    std::set<std::string> not_copied;
    std::vector<Unread> unread;
    std::set<Layer> unchecked; // layers in which an unreadable file would look like a fault

    const Netdev* netdev(const std::string& name) const { return find_or_null(netdevs, name, &Netdev::name); }
    const Adapter* device(std::string_view name) const {
        return name.empty() ? nullptr : find_or_null(adapters, name, &Adapter::name);
    }
    const Module* absent(const std::string& module) const;
    bool has_device() const { return std::ranges::any_of(adapters, &Adapter::has_device); }
    bool has_usable_ipoib() const;
    bool on_azure() const { return is_azure(listing.host.machine.dmi); }
    bool copy_lacks(const std::string& directory) const { return not_copied.contains(directory); }
    // Pairs of an Ethernet interface and an IPoIB interface whose short MAC address is the same.
    std::vector<std::pair<const Netdev*, const Netdev*>> mac_clashes() const;
};

} // namespace rdmaname
