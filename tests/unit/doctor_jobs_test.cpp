// What keeps a job from a sound adapter: limits, settings and the GPU's driver.

#include "doctor/checks/checks.h"
#include "support/catch.h"
#include "support/host_tree.h"
#include "verdict/missing.h"

using namespace rdmaname;
using namespace rdmaname::test;

namespace {

struct JobHost : HostTree {
    JobHost() {
        make_azure();
        add({"mlx5_ib0"});
        add({"mlx5_ib1", "0102:00:00.0"});
        add({"mlx5_0", "a3f1:00:02.0", "15b3:1016", "mlx5_core", {"eth"}, "eth0"});
    }
};

} // namespace

TEST_CASE_METHOD(JobHost, "A user's locked-memory limit is graded, and traced to its line") {
    for (const auto& [bytes, wanted] : std::map<std::string, std::string>{
             {"65536", "error memlock"}, {"8388608", "warning memlock"}, {"4294967296", ""}}) {
        set_memlock("self", bytes, bytes);
        CHECK(faults() == wanted);
    }
    set_memlock("self", "65536", "unlimited");
    CHECK(fix() == "ulimit -l unlimited");

    set_memlock("self", "65536", "65536");
    put("/etc/security/limits.d/10-site.conf", "other - memlock 64\n#hpc - memlock 64\nhpc - memlock 64 # low\n");
    CHECK(fault().message == "the user hpc may lock only 64 KiB of memory, by /etc/security/limits.d/10-site.conf:3");
    variables["SLURM_JOB_ID"] = "7";
    CHECK_THAT(fault().fix.advice, mentions("PropagateResourceLimitsExcept=MEMLOCK"));
}

TEST_CASE_METHOD(JobHost, "Root's limit says nothing of a user's") {
    set_memlock("self", "65536", "65536");
    put("/proc/self/status", "Name:\trdmaname\nPPid:\t20\nUid:\t0\nCapEff:\t000001ffffffffff\n");
    CHECK(faults().empty());
    CHECK_THAT(report(), mentions("run this as a user"));

    SECTION("in a user namespace it counts") {
        put("/proc/self/uid_map", "0 1000 1\n");
        CHECK(faults() == "error memlock");
    }
    SECTION("under sudo, the caller's limit and variables count") {
        using namespace std::string_literals;
        variables["SUDO_USER"] = "hpc";
        put("/proc/20/status", "Name:\tsudo\nPPid:\t10\n");
        put("/proc/20/environ", "A=b\0UCX_NET_DEVICES=mlx5_9:1\0"s);
        put("/proc/10/status", "Name:\tbash\nPPid:\t1\nUid:\t1000\nCapEff:\t0\n");
        set_memlock("10", "8388608", "8388608");
        CHECK(faults() == "error stale-setting, warning memlock");
    }
}

TEST_CASE_METHOD(JobHost, "slurmd's limit caps every job") {
    put("/proc/77/comm", "slurmd\n");
    put("/proc/77/cgroup", "0::/system.slice/slurmd.service\n");
    set_memlock("77", "8388608", "8388608");
    CHECK(faults() == "error memlock");
    CHECK_THAT(fix(), mentions("LimitMEMLOCK=infinity\\n' >/etc/systemd/system/slurmd.service.d/memlock.conf"));
    put("/proc/77/comm", "dockerd\n");
    CHECK(faults().empty());
}

TEST_CASE_METHOD(JobHost, "A list of devices is read as its library reads it") {
    const std::string stale = "error stale-setting";
    const std::vector<std::array<std::string, 3>> cases{{"UCX_NET_DEVICES", "mlx5_ib0:1,mlx5_ib1:1", ""},
                                                        {"UCX_NET_DEVICES", "eth0", ""},
                                                        {"UCX_NET_DEVICES", "all", ""},
                                                        {"UCX_NET_DEVICES", "mlx5_[0-7]:1", ""},
                                                        {"UCX_NET_DEVICES", "mlx5_1:1", stale},
                                                        {"UCX_NET_DEVICES", "mlx5_ib0:2", stale},
                                                        {"UCX_NET_DEVICES", "mlx5_0:1", stale},
                                                        {"NCCL_IB_HCA", "mlx5", "warning stale-setting"},
                                                        {"NCCL_IB_HCA", "mlx5_ib", ""},
                                                        {"NCCL_IB_HCA", "mlx5_ib0,mlx5_ib1", ""},
                                                        {"NVSHMEM_HCA_LIST", "mlx5_ib0:1,mlx5_ib1:1", ""},
                                                        {"NVSHMEM_HCA_LIST", "mlx5_1:1", stale},
                                                        {"NVSHMEM_HCA_PE_MAPPING", "mlx5_ib0:1:2,mlx5_ib1:1:2", ""},
                                                        {"NVSHMEM_HCA_PE_MAPPING", "mlx5_ib0:1:2,mlx5_2:1:2", stale},
                                                        {"UCX_IB_PCI_BW", "mlx5_ib0:190Gbs,mlx5_0:40Gbs", ""},
                                                        {"UCX_IB_PCI_BW", "mlx5_2:190Gbs", "warning stale-setting"},
                                                        {"NCCL_SOCKET_IFNAME", "eth", ""},
                                                        {"NCCL_SOCKET_IFNAME", "=ens1,eth0", ""},
                                                        {"NCCL_SOCKET_IFNAME", "^docker", ""},
                                                        {"NCCL_SOCKET_IFNAME", "=eth", stale},
                                                        {"NCCL_SOCKET_IFNAME", "ens", stale},
                                                        {"NCCL_IB_HCA", "=mlx5_ib0:1:0,mlx5_ib1", ""},
                                                        {"NCCL_IB_HCA", "^=mlx5_0", ""},
                                                        {"NCCL_IB_HCA", "=mlx5_ib", stale},
                                                        {"NCCL_IB_HCA", "^mlx5_7", "warning stale-setting"},
                                                        {"NCCL_IB_DISABLE", "1", "warning stale-setting"},
                                                        {"MV2_IBA_HCA", "mlx5_ib0:mlx5_ib1", ""},
                                                        {"HCOLL_MAIN_IB", "mlx5_1:1", stale}};
    for (const auto& [variable, value, wanted] : cases) {
        INFO(variable << "=" << value);
        variables = {{variable, value}};
        CHECK(faults() == wanted);
    }
    variables = {{"NCCL_IB_HCA", "mlx5_1"}};
    CHECK(fix() == "export NCCL_IB_HCA='=mlx5_ib0:1,mlx5_ib1:1'");
}

TEST_CASE_METHOD(JobHost, "The correction of a list keeps its interfaces, and an exclusion is not dropped") {
    variables = {{"UCX_NET_DEVICES", "mlx5_1:1,eth0"}};
    CHECK(fix() == "export UCX_NET_DEVICES=mlx5_ib0:1,mlx5_ib1:1,eth0");
    variables = {{"NCCL_IB_HCA", "^mlx5_7"}};
    CHECK(fix().empty());
}

TEST_CASE_METHOD(JobHost, "The correction of a list keeps the values of its entries") {
    variables = {{"UCX_IB_PCI_BW", "mlx5_ib0:190Gbs,mlx5_2:190Gbs"}};
    CHECK(fix() == "export UCX_IB_PCI_BW=mlx5_ib0:190Gbs");
    variables = {{"NVSHMEM_HCA_PE_MAPPING", "mlx5_2:1:2,mlx5_ib1:1:4"}};
    CHECK(fix() == "export NVSHMEM_HCA_PE_MAPPING=mlx5_ib1:1:4");
}

TEST_CASE_METHOD(HostTree, "A prefix that takes more than was meant is a warning") {
    add({"mlx5_1"});
    add({"mlx5_2", "0102:00:00.0"});
    add({"mlx5_10", "0103:00:00.0", "15b3:101d", "mlx5_core", {"eth"}, "eth0"});
    const auto told_of = [&](const std::string& list) {
        variables = {{"NCCL_IB_HCA", list}};
        const Findings all = diagnose(facts()).findings;
        const auto found = std::ranges::find(all, Code::stale_setting, &Finding::code);
        return found == all.end() ? "" : to_string(found->severity) + " " + found->str();
    };
    CHECK_THAT(told_of("mlx5_1"), mentions("warning") && mentions("takes mlx5_10 by the prefix 'mlx5_1'") &&
                                      mentions("export NCCL_IB_HCA='=mlx5_1:1'"));
    CHECK_THAT(told_of("=mlx5_2,mlx5_10"), mentions("mixes InfiniBand (mlx5_2) with Ethernet (mlx5_10)"));
    CHECK(told_of("=mlx5_1").empty());
    CHECK(told_of("mlx5_2").empty());

    remove("/sys/class/infiniband/mlx5_10");
    CHECK(told_of("mlx5").empty());
    put("/.dockerenv", "");
    remove("/dev/infiniband/uverbs1");
    CHECK_THAT(told_of("mlx5"), mentions("takes mlx5_2 by the prefix 'mlx5', and this container cannot open that"));
}

TEST_CASE_METHOD(HostTree, "The advice on GIDs fits a port without IPv4, and one without RoCE v2") {
    add({"roce0", "0103:00:00.0", "15b3:101d", "mlx5_core", {"eth"}, "eth0"});
    const auto put_gid = [&](const std::string& slot, const std::string& value, const std::string& type) {
        put("/sys/class/infiniband/roce0/ports/1/gids/" + slot, value);
        put("/sys/class/infiniband/roce0/ports/1/gid_attrs/types/" + slot, type);
    };
    const std::string ipv4 = "0000:0000:0000:0000:0000:ffff:c000:0201";
    SECTION("IPv6") {
        put_gid("1", "2001:0db8:0000:0000:0000:0000:0000:0001", "RoCE v2");
        variables = {{"NCCL_IB_GID_INDEX", "0"}};
        CHECK(fix() == "export NCCL_IB_GID_INDEX=1");
        put_gid("2", ipv4, "RoCE v2");
        CHECK(fix() == "unset NCCL_IB_GID_INDEX");
    }
    SECTION("RoCE v1") {
        put_gid("0", "fe80:0000:0000:0000:0015:5dff:fd33:ff1d", "IB/RoCE v1");
        CHECK(faults() == "error no-gid");
        put_gid("1", ipv4, "IB/RoCE v1");
        CHECK(faults() == "warning no-gid");
        CHECK_THAT(fault().message, mentions("reaches one segment only"));
    }
}

TEST_CASE_METHOD(JobHost, "A uid with no name is not called root, and doctor does not advise itself") {
    set_memlock("self", "65536", "65536");
    put("/proc/self/status", "Name:\trdmaname\nPPid:\t20\nUid:\t65534\nCapEff:\t0\n");
    variables["USER"] = "root";
    CHECK(fault().message == "this user may lock only 64 KiB of memory");

    Facts gathered = facts();
    gathered.naming = {
        {Code::no_affinity, Severity::warning, "", "no device fits", std::string{ask_doctor} + " Or waive it."}};
    CHECK(check_names(gathered).at(0).fix.advice == "To find the cause, look in lspci and dmesg. Or waive it.");
}

TEST_CASE_METHOD(JobHost, "A stale setting in a file is told with its line") {
    put("/etc/nccl.conf", "NCCL_IB_HCA=mlx5_8\nNCCL_IB_HCA==mlx5_ib0\n");
    put("/etc/profile.d/a.sh", "if on_old_node; then\n  export UCX_NET_DEVICES=mlx5_9:1\nfi\nNCCL_IB_HCA=$(pick)\n");
    CHECK(faults().empty());

    variables["HOME"] = "/home/hpc";
    put("/home/hpc/ucx.conf", "\xef\xbb\xbf[Default]\r\nUCX_NET_DEVICES=mlx5_2:1\r\n");
    CHECK_THAT(fault().message,
               mentions("/home/hpc/ucx.conf:2: UCX_NET_DEVICES names 'mlx5_2:1', which does not exist"));
    CHECK(fix() == "sed -i --follow-symlinks '2cUCX_NET_DEVICES=mlx5_ib0:1,mlx5_ib1:1' /home/hpc/ucx.conf");
    CHECK_FALSE(fault().fix.as_root);
}

TEST_CASE_METHOD(JobHost, "Of a profile, what every login is sure to run counts") {
    for (const auto& [text, stale] :
         std::map<std::string, bool>{{"export NCCL_IB_HCA='=mlx5_9' # old", true},
                                     {"export NCCL_DEBUG=INFO NCCL_IB_HCA=mlx5_9", true},
                                     {"NCCL_IB_HCA=mlx5_9; export NCCL_IB_HCA", true},
                                     {"f() {\n  return\n}\nexport NCCL_IB_HCA=mlx5_9", true},
                                     {"NCCL_IB_HCA=mlx5_9 run-once", false},
                                     {"old() {\n  export NCCL_IB_HCA=mlx5_9\n}", false},
                                     {"if old; then :; export NCCL_IB_HCA=mlx5_9; fi", false},
                                     {"[ -e /old ] || return\nexport NCCL_IB_HCA=mlx5_9", false},
                                     {"export NCCL_IB_HCA=mlx5_9\nunset NCCL_IB_HCA", false}}) {
        INFO(text);
        put("/etc/profile.d/a.sh", text);
        CHECK(faults() == (stale ? "error stale-setting" : ""));
    }
    put("/etc/profile.d/a.sh", "export A=1 UCX_NET_DEVICES=mlx5_9:1");
    CHECK(fix().empty());
    CHECK_THAT(fault().fix.advice, mentions("make it UCX_NET_DEVICES=mlx5_ib0:1,mlx5_ib1:1"));
}

TEST_CASE_METHOD(JobHost, "A file is judged as the program that reads it would read it") {
    const std::vector<std::tuple<std::string, std::string, bool>> cases{
        {"/etc/profile.d/a.sh", "export UCX_NET_DEVICES=\"mlx5_ib0:1\"\n", true},
        {"/etc/profile.d/a.sh", "export UCX_NET_DEVICES=\u201cmlx5_ib0:1\u201d\n", false},
        {"/etc/profile.d/a.sh", "export UCX_NET_DEVICES=mlx5_ib0:1\r\n", false},
        {"/etc/profile.d/a.sh", "export UCX_NET_DEVICES='mlx5_ib0:1'\r\n", false},
        {"/etc/environment", "UCX_NET_DEVICES=\"mlx5_ib0:1\"\n", true},
        {"/etc/environment", "UCX_NET_DEVICES=mlx5_ib0:1\r\n", false},
        {"/etc/ucx/ucx.conf", "\ufeffUCX_NET_DEVICES = mlx5_ib0:1 ; ours\r\n", true},
        {"/etc/ucx/ucx.conf", "UCX_NET_DEVICES=\"mlx5_ib0:1\"\n", false},
        {"/etc/nccl.conf", "NCCL_IB_HCA=mlx5_ib0:1\r\n", true},
        {"/etc/nccl.conf", "NCCL_IB_HCA=mlx5_ib0\r\n", false},
        {"/etc/nccl.conf", "NCCL_IB_HCA=\"mlx5_ib0\"\n", false}};
    for (const auto& [path, text, works] : cases) {
        INFO(path << ": " << text);
        put(path, text);
        CHECK(faults() == (works ? "" : "error stale-setting"));
        remove(path);
    }
}

TEST_CASE_METHOD(JobHost, "A GPU without peer memory is a warning at most") {
    put("/proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.1\n");
    CHECK(faults() == "warning no-peer-memory");
    SECTION("the module is loaded") {
        put("/sys/module/nvidia_peermem/version", "535.1");
    }
    SECTION("dma-buf can serve") {
        put("/proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  560.3\n");
    }
    CHECK(faults().empty());
}
