// The searches for files that name a device, and for files that rename one.
#include "admin/file_search.h"
#include "renamers/search.h"
#include "support/catch.h"
#include "support/host_tree.h"
#include "support/server_host.h"

#include <filesystem>
#include <sys/stat.h>

namespace rdmaname::test {
namespace {

using Files = std::vector<std::pair<std::string, std::string>>;

// One card that the shipped rules do not know, and a rule for it that is not yet in force.
struct HostBeforeRename : ServerHost {
    HostBeforeRename() : ServerHost{"", ""} {
        Card card = on_bus(0x17);
        card.board_id = "MT_0000000970";
        boot({card});
        tree.put(local_rules_path, "mlx5_ib{n} link=infiniband");
    }
};

void put_executable(const Tree& tree, const std::string& path, const std::string& text) {
    tree.put(path, text);
    REQUIRE(chmod((tree.root + path).c_str(), 0755) == 0);
}

std::string renamers_of(const Tree& tree) {
    Findings unread;
    Names found;
    for (const auto& renamer : find_renamers(tree.paths, unread))
        found.push_back(to_string(renamer.finding.severity) + " " + renamer.finding.message.substr(tree.root.size()));
    for (const auto& finding : unread)
        found.push_back(finding.message);
    return join(found, "\n");
}

const Files files_with_the_name{
    {"/var/mmfs/gen/mmfs.cfg", "verbsPorts mlx5_0/1"},
    {"/etc/ceph/ceph.conf", "ms_async_rdma_device_name = mlx5_0 key=hunter2"},
    {"/etc/systemd/system/tos.service", "ExecStart=/usr/sbin/cma_roce_tos -d mlx5_0 -t 106"},
    {"/etc/enroot/environ.d/50-net.env", "NCCL_IB_HCA=mlx5_0\r\n"},
    {"/etc/openmpi/openmpi-mca-params.conf", "btl_openib_if_include = mlx5_0:1"},
    {"/etc/infiniband/mlx5.conf", "MLX5_RELAXED_PACKET_ORDERING_ON=\"mlx5_0\""},
    {"/usr/share/modules/modulefiles/ucx/1.0", "setenv UCX_NET_DEVICES mlx5_0:1"},
    {"/opt/ohpc/pub/modulefiles/ucx.lua", "setenv(\"UCX_NET_DEVICES\", \"cuda0-mlx5_0:1\")"},
    {"/usr/mpi/gcc/openmpi-4.1.7/etc/openmpi-mca-params.conf", "btl_openib_if_include = mlx5_0:1"},
    {"/usr/local/sbin/tune", "ibstat ${1:-mlx5_0}; systemctl start tune@mlx5_0.service"}};

constexpr const char* renaming_line = "rdma dev set mlx5_0 name rail0\n";

} // namespace

TEST_CASE_METHOD(HostBeforeRename, "plan and apply name each file that has a name which changes") {
    for (const auto& [path, text] : files_with_the_name)
        tree.put(path, text);
    tree.put("/etc/slurm", "-> /shared/slurm");
    tree.put("/shared/slurm/slurm.conf", "Prolog=/shared/bin/prolog\nEpilog=/srv/prolog.d/*");
    tree.put("/etc/systemd/system/multi-user.target.wants/tos@mlx5_0.service", "-> ../tos@.service");
    tree.put("/srv/prolog.d/10-ib", "ibstat mlx5_0");
    put_executable(tree, "/shared/bin/prolog", "#!/bin/sh\nibstat mlx5_0\nibstat mlx5_0");
    tree.put("/lib/systemd/system/a.service", "ExecStart=/bin/ibstat mlx5_0");
    tree.put("/etc/systemd/system/multi-user.target.wants/a.service", "-> /lib/systemd/system/a.service");
    for (const std::string verb : {"plan", "apply"}) {
        const std::string out = run(verb).out;
        for (const auto& [path, text] : files_with_the_name)
            CHECK_THAT(out, mentions(" " + path + ":1 names mlx5_0 (to be mlx5_ib0)"));
        CHECK_THAT(out, mentions("/shared/bin/prolog:2 (and 1 more line) names") &&
                            mentions("/lib/systemd/system/a.service:1 names") && mentions("prolog.d/10-ib:1 names") &&
                            mentions("wants/tos@mlx5_0.service names mlx5_0") && !mentions("hunter2"));
    }
}

TEST_CASE_METHOD(HostBeforeRename, "What only looks like a setting with the name is not reported") {
    for (const auto& [path, text] :
         Files{{"/etc/comments", "# mlx5_0\n; mlx5_0\n// mlx5_0\n-- mlx5_0\nx=1 # mlx5_0\necho Usage: x mlx5_0"},
               {"/etc/longer", "mlx5_01 mlx5_0a my_mlx5_0 mlx5_0-old mlx5_0.1"},
               {"/etc/both", "verbsPorts mlx5_0/1 mlx5_ib0/1"},
               {"/etc/binary", std::string{"\0 mlx5_0", 8}},
               {"/etc/loop", "-> loop"},
               {"/etc/top", "-> /"},
               {"/etc/log", "-> /var/log"}})
        tree.put(path, text);
    for (const char* path : {"/etc/a.conf~", "/etc/a.conf.bak", "/etc/a.conf.dpkg-old", "/etc/a.conf.20260131",
                             "/etc/a.log.1", "/etc/a/README", "/etc/a/examples/a.conf", "/etc/.git/x", "/var/log/a",
                             "/opt/vendor/share/a.conf", "/lib/systemd/system/disabled.service", "/home/a/job.sh"})
        tree.put(path, "device=mlx5_0");
    tree.put("/etc/rdmaname/rules.d/60-other.rules", "mlx5_0 pci=99:00.0 optional");
    REQUIRE(mkfifo((tree.root + "/etc/fifo").c_str(), 0644) == 0);
    CHECK_THAT(run("plan").out,
               mentions("1 device would be renamed") && !mentions("stale-setting") && !mentions("unreadable"));
}

TEST_CASE_METHOD(HostBeforeRename, "A name that is also an interface's counts only on a line about RDMA") {
    kernel.rename("mlx5_0", "ibp23s0");
    tree.put("/sys/class/net/ibp23s0/", "");
    tree.put("/etc/network/interfaces", "iface ibp23s0 inet dhcp");
    tree.put("/etc/ceph/ceph.conf", "ms_async_rdma_device_name = ibp23s0");
    CHECK_THAT(run("plan").out, mentions("ceph.conf:1 names ibp23s0") && !mentions("interfaces"));
}

TEST_CASE_METHOD(HostBeforeRename, "A search that reaches a limit says that it stopped") {
    SECTION("findings") {
        for (int i = 0; i < 101; i++)
            tree.put(fmt::format("/etc/many/{}", i), "mlx5_0");
        CHECK_THAT(run("plan").out, mentions("stopped at its limit of 100 findings"));
    }
    SECTION("paths") {
        std::string many;
        for (std::size_t i = 0; i <= FileSearch::most_paths; i++)
            many += fmt::format("/bin/{}\n", i);
        tree.put("/etc/paths", many);
        CHECK(codes_of("plan --strict") == "1 unreadable");
    }
    SECTION("the size of a file") {
        tree.put("/etc/large", "mlx5_0\n" + std::string(FileSearch::largest_file, '\n'));
        const auto outcome = run("plan");
        CHECK_THAT(outcome.out, mentions("/etc/large:1 names"));
        CHECK_THAT(outcome.log, mentions("/etc/large: only the first 1 MiB"));
    }
}

TEST_CASE_METHOD(HostTree, "doctor names the files that have a name which a rename has taken") {
    for (const auto& [path, text] : files_with_the_name)
        put(path, text);
    put("/etc/other-nodes.conf", "mlx5_7 mlx4_0");
    SECTION("the device still has it") {
        add({"mlx5_0"});
        CHECK(faults().empty());
    }
    SECTION("it is gone") {
        add({"mlx5_ib0"});
        const std::string out = report();
        for (const auto& [path, text] : files_with_the_name)
            CHECK_THAT(out, mentions(path + ":1 names mlx5_0 (now gone)"));
        CHECK_THAT(out, !mentions("other-nodes"));
    }
}

TEST_CASE_METHOD(HostBeforeRename, "doctor knows the names that apply has taken") {
    REQUIRE(run("apply").status == 0);
    tree.put(local_rules_path, "mlx5_rail{n} link=infiniband");
    REQUIRE(run("apply").status == 0);
    tree.put("/etc/ceph/ceph.conf", "ms_async_rdma_device_name = mlx5_ib0");
    CHECK_THAT(run("doctor --root " + tree.root).out, mentions("ceph.conf:1 names mlx5_ib0 (now mlx5_rail0)"));
}

TEST_CASE_METHOD(HostBeforeRename, "plan warns of a name that another program gave and no rule holds") {
    kernel.rename("mlx5_0", "mlx5_ib0");
    CHECK(codes_of("plan --strict") == "0");
    tree.put(local_rules_path, "");
    CHECK(codes_of("plan --strict") == "1 loses-name");
    CHECK_THAT(run("plan").out, mentions("no rule gives mlx5_ib0"));
    tree.put(local_rules_path, run("init --keep-names").out);
    CHECK_THAT(run("plan").out, mentions("No name would change") && !mentions("loses-name"));
    tree.put(local_rules_path, "");
    kernel.rename("mlx5_ib0", "ibp23s0");
    CHECK(codes_of("plan --strict") == "0");
}

TEST_CASE("A renamer is found behind the scripts that run or source it") {
    for (const auto& [line, runs] : std::map<std::string, bool>{
             {"/opt/ren.sh", true},
             {". /opt/ren.sh", true},
             {"source \"$(dirname \"$0\")/ren.sh\"", true},
             {"cd /opt && bash ren.sh", true},
             {"lib/inner.sh", true},
             {"cd /opt/lib && ./inner.sh", true},
             {"if true; then ren; fi", true},
             {"run-parts /opt/lib", true},
             {"for f in /opt/lib/*.sh; do . $f; done", true},
             {"systemctl disable --now azure_persistent_rdma_naming", false},
             {"modprobe rdma_ucm\nnmcli dev set ib0 managed yes\nnmcli -g name con show", false},
             {"S=/opt/ren.sh\n$S", true},
             {"/opt/start.sh; /opt/middle.sh", true},
             {"# /opt/ren.sh", false},
             {"du -s /opt/*", false},
             {"echo run /opt/ren.sh", false},
             {"[ -e /opt/ren.sh ] && rm /opt/ren.sh", false},
             {"date >> /var/log/ren", false}}) {
        INFO(line);
        const Tree tree{{"/etc/systemd/system/a.service", "ExecStart=/opt/start.sh"},
                        {"/etc/systemd/system/multi-user.target.wants/a.service", "-> ../a.service"},
                        {"/opt/start.sh", line},
                        {"/opt/middle.sh", "./ren.sh"},
                        {"/opt/lib/inner.sh", "/opt/middle.sh"},
                        {"/var/log/ren", renaming_line},
                        {"/usr/local/sbin/ren", "#!/bin/sh\n/opt/ren.sh"},
                        {"/opt/ren.sh", renaming_line}};
        CHECK(renamers_of(tree) ==
              (runs ? "error /etc/systemd/system/a.service:1 runs /opt/ren.sh, which renames RDMA devices" : ""));
    }
}

TEST_CASE("A renamer that cron, cloud-init or rc.local starts is an error") {
    const Tree tree{{"/opt/ren.sh", renaming_line},
                    {"/etc/cron.d/ren.dpkg-old", "@reboot root /opt/ren.sh"},
                    {"/lib/systemd/system/rc-local.service", "ExecStart=/etc/rc.local start"},
                    {"/etc/rc.local", renaming_line}};
    CHECK(renamers_of(tree).empty());
    SECTION("cron") {
        tree.put("/etc/cron.d/ren", "# names\n@reboot root /opt/ren.sh\n");
        CHECK(renamers_of(tree) == "error /etc/cron.d/ren:2 runs /opt/ren.sh, which renames RDMA devices");
    }
    SECTION("cron, from another directory") {
        tree.put("/etc/cron.d/ren", "@reboot root cd /opt && ./ren.sh");
        CHECK_THAT(renamers_of(tree), mentions("error /etc/cron.d/ren:1 runs /opt/ren.sh"));
    }
    SECTION("a unit, from another directory") {
        tree.put("/etc/systemd/system/a.service", "ExecStart=/bin/bash ren.sh\nWorkingDirectory=/opt");
        CHECK_THAT(renamers_of(tree), mentions("a.service:1 runs /opt/ren.sh"));
    }
    SECTION("cloud-init") {
        put_executable(tree, "/var/lib/cloud/scripts/per-boot/ren.sh", renaming_line);
        CHECK(renamers_of(tree) == "error /var/lib/cloud/scripts/per-boot/ren.sh:1 renames RDMA devices");
    }
    SECTION("rc.local") {
        put_executable(tree, "/etc/rc.local", renaming_line);
        CHECK(renamers_of(tree) == "error /etc/rc.local:1 renames RDMA devices");
        tree.put("/etc/systemd/system/rc-local.service", "-> /dev/null");
        CHECK(renamers_of(tree).empty());
    }
}

TEST_CASE_METHOD(HostBeforeRename, "check names a udev rule that gets the old name") {
    const std::string tune = R"(RUN+="/usr/local/sbin/tune %k")";
    const std::string guards = "SUBSYSTEM!=\"infiniband\", GOTO=\"e\"\nACTION!=\"add\", GOTO=\"e\"\n";
    const std::string on_add = R"(ACTION=="add", SUBSYSTEM=="infiniband", )";
    tree.put("/etc/udev/rules.d/59-rdmaname.rules", source_file("udev-rules/59-rdmaname.rules.in"));
    for (const auto& [rule, is_missed] :
         std::map<std::string, bool>{{on_add + tune, true},
                                     {on_add + R"(PROGRAM="/bin/tune /sys$devpath")", true},
                                     {guards + tune + "\nLABEL=\"e\"", true},
                                     {R"(ACTION=="add", KERNEL=="mlx5_*", )" + tune, true},
                                     {R"(ACTION=="add|move", SUBSYSTEM=="infiniband", )" + tune, false},
                                     {R"(SUBSYSTEM=="infiniband", )" + tune, false},
                                     {R"(ACTION=="add", SUBSYSTEM=="net", )" + tune, false},
                                     {on_add + R"(RUN+="/bin/tune %b")", false},
                                     {on_add + R"(ENV{RDMANAME_RULE}=="", )" + tune, false}}) {
        INFO(rule);
        tree.put("/etc/udev/rules.d/99-tune.rules", rule);
        CHECK(codes_of("check --strict") == (is_missed ? "1 udev-mistake" : "0"));
        CHECK(has_text(run("check").out, "Write ACTION==\"add|move\"") == is_missed);
    }
}

} // namespace rdmaname::test
