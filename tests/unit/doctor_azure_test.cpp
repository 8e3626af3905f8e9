// The Azure agent and cloud-init.

#include "support/catch.h"
#include "support/host_tree.h"

using namespace rdmaname;
using namespace rdmaname::test;

namespace {

struct AzureVm : HostTree {
    AzureVm() {
        make_azure();
        add({.name = "mlx5_ib0", .netdev = "ib0"});
        put("/etc/waagent.conf", "OS.EnableRDMA=y\n");
        put("/var/lib/waagent/SharedConfig.xml",
            R"(<Instances><Instance id="a" rdmaMacAddress="00155D33FF1D" rdmaIPv4Address="172.16.1.5"/></Instances>)");
        put("/sbin/ifconfig", "");
    }

    void put_kvp(std::string value) const {
        std::string other = "Other";
        std::string key = "IPoIB_Data";
        other.resize(2560);
        key.resize(512);
        value.resize(2048);
        put("/var/lib/hyperv/.kvp_pool_0", other + key + value);
    }
};

} // namespace

TEST_CASE_METHOD(AzureVm, "The agent's switch is read as the agent reads it") {
    for (const auto& [text, on] : std::map<std::string, bool>{{"OS.EnableRDMA=y", true},
                                                              {"OS.EnableRDMA = \"Y\" # for MPI\r\n", true},
                                                              {"OS.UpdateRdmaDriver=y\nOS.EnableRDMA=n", true},
                                                              {"OS.EnableRDMA=yes", false},
                                                              {"os.enablerdma=y", false},
                                                              {"# OS.EnableRDMA=y", false},
                                                              {"OS.EnableRDMA=y\nOS.EnableRDMA=n", false}}) {
        INFO(text);
        put("/etc/waagent.conf", text);
        CHECK(faults() == (on ? "error no-ipoib-address" : "warning no-ipoib-address"));
    }
    put("/etc/waagent.conf", "");
    CHECK(fix() == "printf '\\nOS.EnableRDMA=y\\n' >>/etc/waagent.conf\nsystemctl restart walinuxagent");
}

TEST_CASE_METHOD(AzureVm, "An IPoIB interface without an address names the agent's reason") {
    std::string reason;
    SECTION("the daemon's version, not the goal state agent's") {
        put("/var/log/waagent.log", "INFO Daemon Azure Linux Agent Version: 2.11.1.4\nGoal state agent: 2.13.1.1\n");
        reason = "daemon, 2.11.1.4, never sets RDMA up";
    }
    SECTION("the first instance of SharedConfig") {
        put("/var/lib/waagent/SharedConfig.xml",
            R"(<Instances><Instance id="a"/><Instance rdmaMacAddress="00155D33FF1D" rdmaIPv4Address="172.16.1.5"/>)");
        reason = "lacks rdmaIPv4Address";
    }
    SECTION("a wrong count in the KVP pool") {
        put_kvp("NUMPAIRS:2|00155D33FF1D:172.16.1.9");
        reason = "is malformed";
    }
    SECTION("no pair for this interface") {
        put_kvp("NUMPAIRS:1|00155D33FF00:172.16.1.9");
        reason = "has no address for it";
    }
    SECTION("no ifconfig") {
        remove("/sbin/ifconfig");
        reason = "needs ifconfig";
    }
    SECTION("the log of the daemon's last start") {
        put_kvp("NUMPAIRS:1|00155D33FF1D:172.16.1.9");
        put("/var/log/waagent.log", "RDMA: device processing failed: old\nAzure Linux Agent Version: 2.12.0.2\n"
                                    "Error setting up rdma device: timeout\nRDMA: device is set up\n");
        reason = "Error setting up rdma device: timeout";
        CHECK_THAT(fault().fix.advice, mentions("ip address add 172.16.1.9/16 dev ib0"));
    }
    CHECK(faults() == "error no-ipoib-address");
    CHECK_THAT(fault().message, mentions(reason));

    give_address("ib0");
    CHECK(faults().empty());
}

TEST_CASE_METHOD(AzureVm, "cloud-init takes an IPoIB interface for an Ethernet one") {
    give_address("ib0");
    add_netdev("eth1", 1, "00:15:5d:33:ff:1d");
    CHECK(faults().empty());
    put("/etc/cloud/cloud.cfg", "");
    CHECK(faults() == "warning duplicate-mac");

    const std::string boot = "Cloud-init v. 24.1 running 'init-local' at noon\n";
    const std::string failure = "RuntimeError: duplicate mac found! both 'eth1' and 'ib0' have mac\n";
    put("/var/log/cloud-init.log", boot + failure + boot);
    CHECK(faults() == "warning duplicate-mac");
    put("/var/log/cloud-init.log", boot + boot + failure);
    CHECK(faults() == "error duplicate-mac");

    SECTION("until it is worked around") {
        put("/etc/cloud/cloud.cfg.d/99-disable-network-config.cfg", "network: {config: disabled}\n");
    }
    SECTION("also on two lines") {
        put("/etc/cloud/cloud.cfg", "network:\n  config: disabled # see ticket\n");
    }
    SECTION("or disabled") {
        put("/etc/cloud/cloud-init.disabled", "");
    }
    SECTION("two Ethernet interfaces may share an address") {
        add_netdev("eth1", 1, "00:0d:3a:7c:12:34");
        add_netdev("eth0", 1, "00:0d:3a:7c:12:34");
    }
    CHECK(faults().empty());
}
