#include "support/host_tree.h"

#include "doctor/report.h"
#include "model/text.h"

#include <filesystem>

namespace rdmaname::test {

HostTree::HostTree()
    : Tree{{"/etc/os-release", "ID=debian\nVERSION_ID=\"12\"\n"},
           {"/etc/passwd", "root:x:0:0::/root:/bin/sh\nhpc:x:1000:1000::/home/hpc:/bin/sh\n"},
           {"/proc/sys/kernel/osrelease", tree_kernel},
           {"/proc/net/route", "Iface\tDestination\n"},
           {"/sys/bus/pci/drivers/mlx5_core/", ""},
           {"/sys/class/infiniband/", ""},
           {"/sys/class/infiniband_verbs/abi_version", "6"},
           {"/sys/class/infiniband_mad/abi_version", "5"},
           {"/sys/class/misc/rdma_cm/abi_version", "4"},
           {"/sys/class/misc/rdma_cm/dev", "10:58"},
           {"/sys/bus/pci/devices/", ""},
           {"/sys/class/net/", ""},
           {"/bin/sh", ""},
           {"/sys/module/ib_core/", ""},
           {"/sys/module/ib_ipoib/", ""},
           {"/sys/module/mlx5_ib/", ""},
           {"/dev/infiniband/rdma_cm", ""},
           {"/etc/libibverbs.d/mlx5.driver", "driver mlx5\n"},
           {"/usr/lib/x86_64-linux-gnu/libibverbs/libmlx5-rdmav34.so", ""}} {
    std::string modules;
    for (const char* name : {"ib_core", "ib_uverbs", "rdma_ucm", "ib_umad", "ib_ipoib", "mlx4_core", "mlx4_ib",
                             "mlx5_core", "mlx5_ib", "mana_ib"})
        modules += "kernel/drivers/" + std::string{name} + ".ko.zst:\n";
    put("/lib/modules/" + std::string{tree_kernel} + "/modules.dep", modules);
    put("/proc/self/status", "Name:\trdmaname\nPPid:\t1\nUid:\t1000\t1000\nCapEff:\t0000000000000000\n");
    set_memlock("self", "unlimited", "unlimited");
}

void HostTree::add(const TreeCard& card) {
    const std::string function = "/sys/bus/pci/devices/" + card.address;
    put(function + "/vendor", "0x" + card.id.substr(0, 4));
    put(function + "/device", "0x" + card.id.substr(5));
    put(function + "/class", card.links.front().starts_with("ib") ? "0x020700" : "0x020000");
    if (!card.driver.empty())
        put(function + "/driver", "-> ../../drivers/" + card.driver);
    if (card.name.empty())
        return;

    const std::string self = "/sys/class/infiniband/" + card.name;
    const std::string node = fmt::format("uverbs{}", devices_);
    put(self + "/device", "-> ../../../bus/pci/devices/" + card.address);
    put(self + "/node_guid", fmt::format("0015:5dff:fe33:{:04x}", ++devices_));
    put(self + "/node_type", "1: CA");
    put("/sys/class/infiniband_verbs/" + node + "/ibdev", card.name);
    put("/sys/class/infiniband_verbs/" + node + "/dev", fmt::format("231:{}", 191 + devices_));
    put("/dev/infiniband/" + node, "");
    for (std::size_t index = 0; index < card.links.size(); index++)
        add_port(card, index);
}

void HostTree::add_port(const TreeCard& card, std::size_t index) const {
    const std::string port = fmt::format("/sys/class/infiniband/{}/ports/{}", card.name, index + 1);
    const bool infiniband = card.links[index].starts_with("ib");
    const bool down = card.links[index].ends_with("-down");
    put(port + "/link_layer", infiniband ? "InfiniBand" : "Ethernet");
    put(port + "/state", down ? "1: DOWN" : "4: ACTIVE");
    put(port + "/phys_state", down ? "2: Polling" : "5: LinkUp");
    put(port + "/pkeys/0", "0x800b");
    put(port + "/pkeys/1", "0x7fff");
    put(port + "/gids/0", "fe80:0000:0000:0000:0015:5dff:fd33:ff1d");
    put(port + "/gid_attrs/types/0", infiniband ? "IB/RoCE v1" : "RoCE v2");
    if (card.netdev.empty() || index > 0)
        return;
    add_netdev(card.netdev, infiniband ? 32 : 1, infiniband ? ipoib_mac : "00:0d:3a:7c:12:34");
    if (infiniband)
        put("/sys/bus/pci/devices/" + card.address + "/net/" + card.netdev + "/dev_port", "0");
    else
        put(port + "/gid_attrs/ndevs/0", card.netdev);
}

void HostTree::add_netdev(const std::string& name, unsigned type, const std::string& mac) const {
    put("/sys/class/net/" + name + "/type", std::to_string(type));
    put("/sys/class/net/" + name + "/address", mac);
    put("/sys/class/net/" + name + "/flags", "0x1003");
}

void HostTree::give_address(const std::string& netdev) const {
    put("/proc/net/route", text("/proc/net/route") + netdev + "\t000010AC\n");
}

void HostTree::make_azure() const {
    put("/sys/class/dmi/id/chassis_asset_tag", "7783-7084-3265-9085-8269-3286-77\n");
    put("/etc/os-release", "ID=ubuntu\nID_LIKE=debian\nVERSION_ID=\"22.04\"\n");
}

void HostTree::set_memlock(const std::string& process, const std::string& soft, const std::string& hard) const {
    put("/proc/" + process + "/limits", "Max open files  1024  4096  files\nMax locked memory  " + soft + "  " + hard +
                                            "  bytes\nMax address space  unlimited  unlimited  bytes\n");
}

void HostTree::remove(const std::string& path) const {
    if (std::filesystem::remove_all(root + path) == 0)
        throw std::logic_error{"the tree has no " + path};
}

Facts HostTree::facts() const {
    return gather_facts(paths, variables, [&](const ProbeRequest& request) {
        return answers.contains(request.name) ? answers.at(request.name) : ProbeResult{ProbeResult::Reached::all};
    });
}

std::string HostTree::faults() const {
    std::vector<std::string> faults;
    for (const auto& finding : diagnose(facts()).findings)
        if (finding.is_fault())
            faults.push_back(to_string(finding.severity) + " " + to_string(finding.code));
    return join(faults, ", ");
}

Finding HostTree::fault() const {
    Finding first = diagnose(facts()).findings.at(0);
    if (!first.is_fault())
        throw std::logic_error{"there is no fault, only: " + first.message};
    return first;
}

std::string HostTree::fix() const {
    return join(fault().fix.commands, "\n");
}

std::string HostTree::report() const {
    const Facts gathered = facts();
    return diagnosis_text(diagnose(gathered));
}

} // namespace rdmaname::test
