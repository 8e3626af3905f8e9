// Every configuration file and log that `doctor` reads, on a host that has it read them all.

#include "fuzz.h"
#include "support/host_tree.h"

namespace {

struct BrokenHost : rdmaname::test::HostTree {
    BrokenHost() {
        make_azure();
        add({.name = "mlx5_ib0", .netdev = "ib0"});
        add({.address = "0102:00:00.0", .id = "15b3:1004", .driver = ""});
        add_netdev("eth1", 1, "00:15:5d:33:ff:1d");
        set_memlock("self", "65536", "65536");
        remove("/etc/os-release");
        put("/etc/waagent.conf", "OS.EnableRDMA=y\n");
        for (const char* path :
             {"/etc/os-release", "/etc/environment", "/etc/profile.d/a.sh", "/etc/nccl.conf", "/etc/ucx/ucx.conf",
              "/etc/modprobe.d/a.conf", "/etc/security/limits.conf", "/etc/cloud/cloud.cfg", "/usr/bin/ofed_info",
              "/proc/cmdline", "/var/lib/dpkg/status", "/var/lib/waagent/SharedConfig.xml",
              "/var/lib/hyperv/.kvp_pool_0", "/var/log/waagent.log", "/var/log/cloud-init.log"})
            put(path, "-> /input");
    }
};

} // namespace

void rdmaname::fuzz(std::string_view bytes) {
    static const BrokenHost host;
    if (bytes.starts_with("-> ")) // put() would make a link
        return;
    host.put("/input", std::string{bytes});
    insist_printable(host.report());
}
