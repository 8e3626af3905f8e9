#include "engine/altnames.h"
#include "engine/apply.h"
#include "support/catch.h"
#include "support/model_kernel.h"

namespace rdmaname::test {
namespace {

using Interfaces = std::map<std::string, unsigned>;

struct AltnameHost : ModelHost {
    AltnameHost() {
        tree.put(local_rules_path, "rail{n} link=infiniband altname");
        reboot({on_bus(1), on_bus(2)});
        add_interface(1);
    }

    void add_interface(unsigned bus) {
        const std::string name = "ib" + std::to_string(bus);
        tree.put("/sys/devices/pci/" + on_bus(bus).place() + "/net/" + name + "/dev_port", "0");
        kernel.interfaces[name] = bus;
    }

    void apply(const std::string& rules) {
        tree.put(local_rules_path, rules);
        rename_and_record(paths, kernel, [&](const Lock& lock) {
            return apply_rules(lock, paths, kernel, Mode::apply, false).context;
        });
    }
};

} // namespace

TEST_CASE("an interface gets its device's final name, also late, follows a swap, and loses it with the option") {
    AltnameHost host;
    host.serve();
    CHECK(host.kernel.interfaces == Interfaces{{"ib1", 1}});
    host.serve(quiet_period);
    CHECK(host.kernel.interfaces == Interfaces{{"ib1", 1}, {"rail0", 1}});
    host.add_interface(2);
    host.kernel.interfaces["theirs"] = 2;
    host.serve();
    CHECK(host.kernel.interfaces.at("rail1") == 2);
    host.apply("rail{pos} pci=2:00.0,1:00.0 altname");
    CHECK(host.kernel.interfaces == Interfaces{{"ib1", 1}, {"ib2", 2}, {"rail0", 2}, {"rail1", 1}, {"theirs", 2}});
    host.apply("rail{pos} pci=2:00.0,1:00.0");
    CHECK(host.kernel.interfaces == Interfaces{{"ib1", 1}, {"ib2", 2}, {"theirs", 2}});
}

TEST_CASE("an interface keeps its alternative name while its RDMA device is away") {
    AltnameHost host;
    host.serve(quiet_period);
    host.kernel.unplug(on_bus(1));
    host.serve();
    CHECK(host.kernel.interfaces.contains("rail0"));
}

TEST_CASE("an alternative name that is taken, or an old kernel, costs a warning and no RDMA name") {
    for (const bool has_altnames : {true, false}) {
        AltnameHost host;
        host.kernel.has_altnames = has_altnames;
        host.kernel.interfaces["rail0"] = 9;
        host.serve(quiet_period);
        CHECK(host.kernel.names() == std::vector<std::string>{"rail0", "rail1"});
        CHECK(host.verdict() == std::vector<std::string>{"warning altname"});
        CHECK_THAT(altname_findings(host.paths).at(0).message,
                   mentions(has_altnames ? "another interface" : "Linux 5.5"));
        host.apply("rail{n} link=infiniband");
        CHECK(host.verdict().empty());
        CHECK(host.kernel.interfaces.at("rail0") == 9);
    }
}

} // namespace rdmaname::test
