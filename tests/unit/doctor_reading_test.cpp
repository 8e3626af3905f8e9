// What `doctor` makes of files that it cannot read, or should not trust.

#include "doctor/report.h"
#include "support/catch.h"
#include "support/host_tree.h"
#include "system/handle.h"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <sys/stat.h>

using namespace rdmaname;
using namespace rdmaname::test;

TEST_CASE_METHOD(HostTree, "What cannot be read is unknown, not fine and not broken") {
    add({"mlx5_ib0"});
    std::string said;
    SECTION("a port's state") {
        remove("/sys/class/infiniband/mlx5_ib0/ports/1/state");
        said = "cannot read the state of mlx5_ib0 port 1";
    }
    SECTION("a directory of sysfs") {
        remove("/sys/class/infiniband_verbs");
        put("/sys/class/infiniband_verbs", "-> infiniband_verbs");
        said = "the layer 'modules' and those above it were not checked";
    }
    SECTION("a FIFO, which would block") {
        REQUIRE(mkfifo((root + "/etc/nccl.conf").c_str(), 0644) == 0);
        said = "cannot read /etc/nccl.conf: it is not a regular file";
    }
    SECTION("a file of a terabyte") {
        put("/etc/environment", "");
        std::filesystem::resize_file(root + "/etc/environment", std::uintmax_t{1} << 40);
        said = "cannot read /etc/environment: it is larger than 1 MiB";
    }
    SECTION("too many files") {
        for (int i = 0; i < 300; i++)
            put("/etc/profile.d/" + std::to_string(i) + ".sh", "");
        said = "cannot read all of /etc/profile.d: it has more than 256 files";
    }
    CHECK(faults().empty());
    CHECK_THAT(report(), mentions("unknown: " + said));
}

TEST_CASE_METHOD(HostTree, "Of a log of any size, the end is read") {
    add({.name = "mlx5_ib0", .netdev = "ib0"});
    add_netdev("eth1", 1, "00:15:5d:33:ff:1d");
    const std::string log = root + "/var/log/cloud-init.log";
    put(log, "");
    std::filesystem::resize_file(log, std::uintmax_t{1} << 40);
    const Handle<FILE, fclose> file{fopen(log.c_str(), "ae")};
    fputs("\nduplicate mac found! \x1b[2J\xff\n", file.get());
    fflush(file.get());
    CHECK(faults() == "error duplicate-mac");
    CHECK_THAT(report(), mentions("duplicate mac found! \\x1b[2J\\xff"));
}

TEST_CASE_METHOD(HostTree, "A link does not lead out of the root") {
    const Tree outside{{"/nccl.conf", "NCCL_IB_HCA=mlx5_9\n"}};
    add({"mlx5_ib0"});
    put("/etc/nccl.conf", "-> " + outside.root + "/nccl.conf");
    CHECK(faults().empty());
    put(root + outside.root + "/nccl.conf", "NCCL_IB_HCA=mlx5_8\n");
    CHECK_THAT(fault().message, mentions("'mlx5_8'"));
}

TEST_CASE_METHOD(HostTree, "Outside text is one word in a fix") {
    add({.name = "mlx5_ib0", .id = "15b3:101d", .links = {"eth-down"}, .netdev = "a;$(b)'"});
    put("/sys/class/net/a;$(b)'/flags", "0x1002");
    CHECK(fix() == R"(ip link set 'a;$(b)'\''' up)");
}

TEST_CASE_METHOD(HostTree, "An image that is not booted is judged by its files") {
    remove("/sys");
    remove("/proc");
    CHECK(faults().empty());
    CHECK_THAT(report(), mentions("unknown: 0 adapters; no fault found, but not all could be checked"));
    put("/etc/modprobe.d/cis.conf", "install rdma_ucm /bin/true\n");
    put("/etc/rdmaname/rules.d/a.rules", "mlx5_ib{n} colour=red\n");
    CHECK(faults() == "error no-module, error rules");
}

TEST_CASE_METHOD(HostTree, "doctor's JSON has the layer, the reason and the fix of a finding") {
    add({"mlx5_ib0"});
    remove("/sys/class/misc/rdma_cm");
    const Facts gathered = facts();
    auto json = nlohmann::json::parse(diagnosis_json(diagnose(gathered)));
    CHECK(json["verdict"] == "error");
    CHECK(json["adapters"][0] == nlohmann::json::parse(R"({
        "name": "mlx5_ib0", "pci": "0101:00:00.0", "pci_id": "15b3:101c", "status": "error", "unused": null,
        "layer": "modules", "code": "no-module",
        "ports": [{"port": 1, "link": "infiniband", "state": "active", "netdev": null, "pkey": "0x800b",
                   "pkeys": ["0x800b", "0x7fff"], "raw": false, "uplink": false, "rate": null,
                   "subnet_prefix": "fe80:0000:0000:0000", "ip_subnet": null}]})"));
    auto& finding = json["findings"][0];
    CHECK(finding["code"] == "no-module");
    CHECK(finding["layer"] == "modules");
    CHECK_THAT(finding["why"].get<std::string>(), mentions("librdmacm"));
    CHECK(finding["fix"]["commands"][0] == "modprobe rdma_ucm");
    CHECK(json["unknown"][0]["layer"] == "names");
}
