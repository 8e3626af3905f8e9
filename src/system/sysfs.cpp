#include "system/sysfs.h"

#include "model/text.h"
#include "system/files.h"
#include "system/handle.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace rdmaname {

namespace {

std::string property(std::string_view uevent, std::string_view key) {
    for (const auto line : split(uevent, '\n'))
        if (line.starts_with(key) && line.substr(key.size()).starts_with('='))
            return std::string{line.substr(key.size() + 1)};
    return {};
}

std::optional<PciAddress> linked_function(const std::string& link) {
    return PciAddress::parse(base_name(read_link(link)));
}

long routing_id(const PciAddress& address) {
    return address.bus * 256L + address.slot * 8L + address.function;
}

std::optional<unsigned> vf_number(const std::string& physfn, const PciAddress& vf) {
    const auto vf_at = [&](long number) { return linked_function(physfn + "/virtfn" + std::to_string(number)); };
    const auto first = vf_at(0);
    if (first == vf)
        return 0;
    // VFs lie at even distances, which spares a search through hundreds of links.
    if (const auto second = vf_at(1); first && second && first != second) {
        const long guess = (routing_id(vf) - routing_id(*first)) / (routing_id(*second) - routing_id(*first));
        if (vf_at(guess) == vf)
            return static_cast<unsigned>(guess);
    }
    constexpr std::string_view prefix = "virtfn";
    for (const auto& name : list_directory(physfn))
        if (const auto number = parse_number<unsigned>(name.starts_with(prefix) ? name.substr(prefix.size()) : ""))
            if (vf_at(*number) == vf)
                return number;
    return std::nullopt;
}

void read_function(const std::string& function, Card& card) {
    const std::string uevent = read_attribute(function + "/uevent").value_or("");
    card.driver = printable(property(uevent, "DRIVER"));
    if (!card.pci)
        return;
    card.pci_id = lower(property(uevent, "PCI_ID"));
    card.physfn = linked_function(function + "/physfn");
    if (card.physfn)
        card.vf = vf_number(function + "/physfn", *card.pci);
    if (card.physfn && card.kind == Kind::physical)
        card.kind = Kind::vf;
}

unsigned subclass_of(std::string_view pci_class) {
    return parse_number<unsigned>(pci_class, 16).value_or(0) >> 8;
}

bool is_infiniband_class(std::string_view pci_class) {
    return subclass_of(pci_class) == 0x0207 || subclass_of(pci_class) == 0x0c06;
}

bool is_bonded(const std::string& function) {
    const std::string net = function + "/net/";
    const auto netdevs = list_directory(net);
    return std::any_of(netdevs.begin(), netdevs.end(),
                       [&](const auto& n) { return exists(net + n + "/bonding_slave"); });
}

void write_change(const std::string& directory) {
    constexpr std::string_view action = "change";
    // A device that has just gone needs no event, so failure is no error.
    if (const Fd file{open((directory + "/uevent").c_str(), O_WRONLY | O_CLOEXEC)}; file)
        std::ignore = write(file.get(), action.data(), action.size());
}

} // namespace

std::uint64_t rdma_generation(const Paths& paths) {
    struct stat status {};
    return stat((paths.sys + "/class/infiniband").c_str(), &status) == 0 ? status.st_ino : 0;
}

std::optional<Device> read_device(const Paths& paths, const std::string& name) {
    // "../../devices/pci0101:00/0101:00:00.0/infiniband/mlx5_0"
    const std::string link = read_link(paths.sys + "/class/infiniband/" + name);
    const auto start = link.find("/devices/");
    if (start == std::string::npos)
        return std::nullopt;

    Device device;
    device.name = name;
    device.parent = directory_name(directory_name(std::string_view{link}.substr(start)));
    const std::string self = paths.sys + device.devpath();
    std::string function = paths.sys + device.parent;

    Card& card = device.card;
    card.board_id = printable(read_attribute(self + "/board_id").value_or(""));
    card.link = parse_link(lower(read_attribute(self + "/ports/1/link_layer").value_or(""))).value_or(Link::unknown);
    // rxe and siw name their netdev in "parent". Some kernels hang them under that netdev's PCI function.
    if (device.parent == "/devices/virtual" || (card.board_id.empty() && exists(self + "/parent"))) {
        card.kind = Kind::software;
        return device;
    }

    card.pci = PciAddress::parse(base_name(function));
    if (!card.pci)
        card.sf = parse_number<unsigned>(read_attribute(function + "/sfnum").value_or(""));
    if (card.sf) {
        card.kind = Kind::sf;
        function = std::string{directory_name(function)};
        card.pci = PciAddress::parse(base_name(function));
    }
    read_function(function, card);
    return device;
}

bool is_network_class(std::string_view pci_class) {
    return is_infiniband_class(pci_class) || subclass_of(pci_class) >> 8 == 0x02;
}

std::vector<IdleFunction> read_idle_functions(const Paths& paths, const std::vector<Device>& devices) {
    std::set<PciAddress> busy;
    for (const auto& device : devices)
        if (device.card.pci)
            busy.insert(*device.card.pci);

    std::vector<IdleFunction> idle;
    const std::string bus = paths.sys + "/bus/pci/devices/";
    for (const auto& name : list_directory(bus)) {
        const auto address = PciAddress::parse(name);
        if (!address || busy.contains(*address))
            continue;
        const std::string function = bus + name;
        const std::string uevent = read_attribute(function + "/uevent").value_or("");
        const std::string pci_class = property(uevent, "PCI_CLASS");
        if (is_network_class(pci_class) && !exists(function + "/physfn"))
            idle.push_back({*address, lower(property(uevent, "PCI_ID")), printable(property(uevent, "DRIVER")),
                            is_infiniband_class(pci_class), is_bonded(function)});
    }
    return idle;
}

Dmi read_dmi(const Paths& paths, const std::set<std::string>& fields) {
    Dmi dmi;
    for (const auto& field : fields)
        if (auto value = read_attribute(paths.sys + "/class/dmi/id/" + field))
            dmi.emplace(field, std::move(*value));
    return dmi;
}

void announce_change(const Paths& paths, const Device& device) {
    write_change(paths.sys + device.devpath());
}

void announce_change_to_siblings(const Paths& paths, const Device& device) {
    for (const char* subsystem : {"/infiniband_verbs/", "/infiniband_mad/"}) {
        const std::string directory = paths.sys + device.parent + subsystem;
        for (const auto& node : list_directory(directory))
            if (read_attribute(directory + node + "/ibdev") == device.name)
                write_change(directory + node);
    }
}

} // namespace rdmaname
