// PCI functions and RDMA devices, from sysfs alone: netlink could load a module, and cannot read a directory tree.

#include "facts/sources.h"
#include "model/text.h"

namespace rdmaname {

namespace {

// Without its "0x".
std::string hex_attribute(const Reader& reader, const std::string& path) {
    const std::string text = lower(reader.attribute(path).value_or(""));
    return text.starts_with("0x") && parse_number<unsigned>(text.substr(2), 16) ? text.substr(2) : "";
}

std::optional<PciFunction> read_network_function(Reader& reader, const PciAddress& address, Facts& facts) {
    const std::string path = "/sys/bus/pci/devices/" + address.str();
    const std::string pci_class = hex_attribute(reader, path + "/class");
    if (pci_class.empty()) {
        reader.cannot("cannot read " + path + "/class");
        facts.blind.insert(Layer::hardware);
    }
    if (!pci_class.starts_with("02") && !pci_class.starts_with("0c06"))
        return std::nullopt;

    PciFunction function;
    function.address = address;
    function.id = hex_attribute(reader, path + "/vendor") + ":" + hex_attribute(reader, path + "/device");
    function.driver = printable(reader.link_name(path + "/driver"));
    function.ethernet_class = pci_class.starts_with("0200");
    function.infiniband_class = pci_class.starts_with("0207") || pci_class.starts_with("0c06");
    function.has_physfn = !reader.link_name(path + "/physfn").empty();
    return function;
}

bool has_bonded_netdev(Reader& reader, const PciAddress& address) {
    const std::string net = "/sys/bus/pci/devices/" + address.str() + "/net/";
    const auto netdevs = reader.list(net);
    return std::any_of(netdevs.begin(), netdevs.end(),
                       [&](const std::string& name) { return reader.exists(net + name + "/bonding_slave"); });
}

Adapter read_rdma_device(Reader& reader, const std::string& name, const std::map<PciAddress, PciFunction>& functions) {
    const std::string self = "/sys/class/infiniband/" + name;
    Adapter adapter;
    adapter.name = adapter.first_name = name;
    adapter.guid = Guid::parse(reader.attribute(self + "/node_guid").value_or("")).value_or(Guid{});
    adapter.iwarp = reader.attribute(self + "/node_type").value_or("").starts_with("4:"); // "4: RNIC"
    // rxe and siw name their netdev in "parent". Some kernels hang them under that netdev's PCI function.
    adapter.software = reader.exists(self + "/parent") && !reader.exists(self + "/board_id");
    if (adapter.software)
        return adapter;

    const std::string parent = reader.link_name(self + "/device");
    adapter.sub_function = has_text(parent, ".sf.");
    if (const auto address = PciAddress::parse(parent); address && functions.contains(*address))
        adapter.function = functions.at(*address);
    return adapter;
}

std::optional<NetworkDirect> read_network_direct(Reader& reader) {
    const std::string bus = "/sys/bus/vmbus/devices/";
    for (const auto& name : reader.list(bus)) {
        if (reader.attribute(bus + name + "/class_id") != "{8c2eaf3d-32a7-4b09-ab99-bd1f1c86b501}")
            continue;
        const std::size_t failures = reader.failures();
        const bool dapl = reader.exists("/etc/dat.conf") || reader.exists("/etc/rdma/dat.conf") ||
                          reader.exists("/usr/local/etc/dat.conf");
        return NetworkDirect{!reader.link_name(bus + name + "/driver").empty(),
                             dapl || failures == reader.failures() ? std::optional{dapl} : std::nullopt};
    }
    return std::nullopt;
}

} // namespace

void gather_adapters(Reader& reader, Facts& facts) {
    reader.begin(Layer::hardware);
    if (!facts.system.has_sysfs) {
        reader.cannot("cannot see the hardware: there is no sysfs at /sys");
        facts.blind.insert(Layer::hardware);
        return;
    }
    std::map<PciAddress, PciFunction> functions;
    for (const auto& name : reader.list("/sys/bus/pci/devices"))
        if (const auto address = PciAddress::parse(name))
            if (auto function = read_network_function(reader, *address, facts))
                functions.emplace(*address, std::move(*function));
    facts.network_direct = read_network_direct(reader);

    const std::size_t failures = reader.failures();
    std::set<PciAddress> busy;
    for (const auto& name : reader.list("/sys/class/infiniband"))
        if (const Adapter& added = facts.adapters.emplace_back(read_rdma_device(reader, name, functions));
            added.function)
            busy.insert(added.function->address);
    if (reader.failures() != failures)
        facts.blind.insert(Layer::driver);

    // A VF of this host that has no device is waiting for a guest.
    for (auto& [address, function] : functions)
        if (!busy.contains(address) && !function.has_physfn && (function.infiniband_class || function.make())) {
            function.bonded = has_bonded_netdev(reader, address);
            facts.adapters.emplace_back().function = function;
        }
    std::stable_sort(facts.adapters.begin(), facts.adapters.end(), [](const Adapter& a, const Adapter& b) {
        return a.function && (!b.function || a.function->address < b.function->address);
    });
}

} // namespace rdmaname
