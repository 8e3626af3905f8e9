// Drivers that are still loading, that have failed, or that openibd looks after.

#include "monitor/loading.h"
#include "support/catch.h"
#include "support/model_kernel.h"
#include "support/node.h"
#include "system/files.h"

#include <filesystem>

using namespace rdmaname;
using namespace rdmaname::test;
using namespace std::chrono_literals;

namespace {

struct LoadingHost : ModelHost {
    LoadingHost() { reboot({}); }
    LoadingHost(const LoadingHost&) = delete;
    LoadingHost& operator=(const LoadingHost&) = delete;
    ~LoadingHost() { setenv("PATH", search_path.c_str(), 1); }

    void add_function(const Card& card) {
        kernel.add_function({card.pci.value(), {}, card.pci_id, {}}, card.link == Link::infiniband ? "0207" : "0200");
    }

    static std::string mark_of(const Card& card) { return "/run/udev/data/+pci:" + card.pci.value().str(); }
    void remove(const std::string& path) const { REQUIRE(std::filesystem::remove_all(tree.root + path) > 0); }

    // Its systemctl prints the file /job.
    void install_openibd() const {
        tree.put("/usr/lib/systemd/system/openibd.service", "");
        tree.put("/run/systemd/system/", "");
        tree.put("/job", "\n");
        tree.put("/bin/systemctl", "#!/bin/sh\nexec cat '" + tree.root + "/job'\n");
        std::filesystem::permissions(tree.root + "/bin/systemctl", std::filesystem::perms::owner_all);
        setenv("PATH", (tree.root + "/bin:" + search_path).c_str(), 1);
    }

    const std::string search_path = std::getenv("PATH");
};

} // namespace

TEST_CASE_METHOD(LoadingHost,
                 "A card that is being probed is unsettled for every verb, whether a rule fits it or not") {
    const bool has_rule = GENERATE(true, false);
    const bool is_alone = GENERATE(true, false);
    tree.put(shipped_path, "an{n} link=ethernet optional\nib{n} board_id=" + (has_rule ? on_bus(1).board_id : "other"));
    if (!is_alone)
        plug(an("a3f1:00:02.0", 7));
    add_function(on_bus(1));
    std::string sign;
    SECTION("while its driver's module loads") {
        tree.put(sign = "/sys/module/mlx5_core/initstate", "coming\n");
    }
    SECTION("while the module of its RDMA half does") {
        tree.put(sign = "/sys/module/mlx5_ib/initstate", "coming\n");
    }
    SECTION("when it comes to a driver that is loaded") {
        tree.put(sign = mark_of(on_bus(1)), "E:RDMANAME_UNBOUND=1\n");
    }

    CHECK_FALSE(serve(20s).is_settled());
    const auto verify = run("verify --fabric", false);
    CHECK(verify.status == 1);
    CHECK_THAT(verify.out, mentions("error: names are not final: the adapter at 0000:01:00.0 is still being probed"));
    CHECK(run("wait --timeout 0").status == 1);
    CHECK(run("exec an0 -- true").status == 125);
    CHECK(tree.text("/var/lib/rdmaname/history.jsonl") == "(absent)");

    kernel.clock = 42s;
    plug(on_bus(1));
    remove(sign);
    CHECK(run("wait --timeout 0").status == (has_rule ? 1 : 0));
    kernel.clock += quiet_period;
    CHECK(run("wait --timeout 0").status == 0);
    CHECK(serve(1min).settled_after() == (has_rule ? 47s : 42s));
    CHECK_THAT(run("history").out, mentions(has_rule ? "final after 47.0 s" : "final after 42.0 s"));
}

TEST_CASE_METHOD(LoadingHost, "The time until names are final is that of the first cards, not of an empty host") {
    CHECK(serve(10s).settled_after() == 5s);
    kernel.clock = 30s;
    plug(on_bus(1));
    CHECK_FALSE(serve().settled_after());
    CHECK(serve(10s).settled_after() == 35s);

    kernel.clock = 60s;
    plug(on_bus(2));
    CHECK(serve(10s).settled_after() == 35s);
}

TEST_CASE_METHOD(LoadingHost, "A busy udev holds the verdict up only while it may bring a driver for a boot") {
    const Card card = an("a3f1:00:02.0", 7);
    remove("/sys/module/mlx5_ib");
    add_function(card);
    kernel.clock = 10s;
    tree.put("/run/udev/queue", "");
    SECTION("with a module yet to load") {
        CHECK(verdict() == Names{"error unsettled"});
    }
    SECTION("not for a moment's other work") {
        kernel.on_sleep = [&] { remove_file(tree.root + "/run/udev/queue"); };
        CHECK(verdict().empty());
    }
    SECTION("not past the deadline") {
        kernel.clock = settle_timeout;
        CHECK(verdict().empty());
    }
    SECTION("not once the names have been final") {
        remove("/run/udev/queue");
        plug(on_bus(1));
        serve(10s);
        tree.put("/run/udev/queue", "");
        CHECK(verdict().empty());
    }
}

TEST_CASE_METHOD(LoadingHost, "On a running host the probe of an Ethernet VF is no alarm, and that of InfiniBand is") {
    boot({on_bus(1)});
    const Card card = GENERATE(an("a3f1:00:02.0", 7), on_bus(2));
    add_function(card);
    tree.put(mark_of(card), "E:RDMANAME_UNBOUND=1\n");
    CHECK(verdict() == (card.link == Link::ethernet ? Names{} : Names{"error unsettled"}));
}

TEST_CASE_METHOD(LoadingHost, "wait and the verdict wait for openibd, which reloads the drivers at a boot") {
    boot({on_bus(1)});
    install_openibd();
    tree.put("/job", "57\n");
    reboot({on_bus(1)});
    CHECK(run("wait --timeout 0").status == 1);
    CHECK_THAT(run("verify").out, mentions("names are not final: openibd.service is loading or unloading the drivers"));

    kernel.detach(on_bus(1));
    CHECK_FALSE(serve().is_settled());
    CHECK_THAT(run("verify").out, !mentions("accept"));
    CHECK(run("accept").status == 2);
    kernel.clock = 12s;
    plug(on_bus(1));
    tree.put("/job", "\n");
    CHECK(run("wait --timeout 0").status == 0);
    CHECK(serve().settled_after() == 12s);
    CHECK(run("history --strict --boots 2").status == 0);
}

TEST_CASE_METHOD(LoadingHost, "The advice for a function with no device follows what is loaded") {
    boot({on_bus(1)});
    kernel.detach(on_bus(1));
    SECTION("the firmware, if all is") {
        CHECK_THAT(run("verify").out, mentions("firmware") && mentions("enable_rdma") && !mentions("modprobe") &&
                                          mentions("devlink health recover pci/0000:01:00.0 reporter fw_fatal"));
    }
    SECTION("the module, if that is not") {
        remove("/sys/module/mlx5_ib");
        CHECK_THAT(run("verify").out, mentions("mlx5_ib is not loaded") && mentions("modprobe mlx5_ib"));
        CHECK_THAT(run("apply").out, mentions("modprobe mlx5_ib") && !mentions("firmware"));
    }
    SECTION("openibd, if it should have loaded that") {
        remove("/sys/module/mlx5_ib");
        install_openibd();
        CHECK_THAT(run("status").out, mentions("systemctl restart openibd") && !mentions("modprobe") &&
                                          !mentions("find the cause") && !mentions("accept"));
    }
}

TEST_CASE_METHOD(LoadingHost, "A device that is being removed is missing, although sysfs still has it") {
    boot({on_bus(1), on_bus(2)});
    SECTION("before verify looks") {
        kernel.leaving = {on_bus(2).pci.value()};
    }
    SECTION("while it does") {
        kernel.after_listing = [&] { kernel.leaving = {on_bus(2).pci.value()}; };
    }
    CHECK_THAT(run("verify").out, mentions("; missing (ib1)\n") && !mentions("provider"));
}

TEST_CASE_METHOD(LoadingHost, "No verb asks a kernel that has no ib_core, since that would load it") {
    SECTION("it is not loaded") {
        remove("/sys/class/infiniband");
    }
    SECTION("it is being unloaded") {
        tree.put("/sys/module/ib_core/initstate", "going\n");
    }
    bool was_asked = false;
    kernel.after_listing = [&] { was_asked = true; };
    for (const char* verb : {"list", "plan", "init", "apply", "status", "verify --fabric", "wait --timeout 0", "env"})
        CHECK(run(verb).status <= 1);
    CHECK_FALSE(was_asked);
}

TEST_CASE_METHOD(LoadingHost, "The probe of a card that is waived is no alarm") {
    boot({on_bus(1), on_bus(2)});
    kernel.detach(on_bus(2));
    REQUIRE(run("accept --force").status == 0);
    tree.put(mark_of(on_bus(2)), "E:RDMANAME_UNBOUND=1\n");
    CHECK(verdict() == Names{"warning waived"});
}

TEST_CASE_METHOD(LoadingHost, "A probe that ends between the reading of the devices and that of the drivers counts") {
    kernel.clock = 10s;
    add_function(on_bus(1));
    PlanContext context = read_and_plan(paths, kernel);
    kernel.plug(on_bus(1));
    look_at_drivers(paths, context, Systemd::ask);
    CHECK_FALSE(context.is_settled());
}

TEST_CASE_METHOD(LoadingHost, "Where systemd does not answer, openibd is taken to be at work only early in a boot") {
    install_openibd();
    tree.put("/bin/cat", "-> /bin/false");
    plug(on_bus(1));
    kernel.clock = 20s;
    CHECK(verdict() == Names{"error unsettled"});
    kernel.clock = settle_timeout;
    CHECK(verdict().empty());
}
