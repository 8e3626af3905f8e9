// When a first boot need not sit out the quiet period.
#include "naming/settling.h"
#include "support/cards.h"
#include "support/catch.h"
#include "support/server_host.h"

namespace rdmaname::test {

TEST_CASE("Names are final at once where the rules leave none open") {
    const auto [rules, is_closed] = GENERATE(table<std::string, bool>({
        {"rail{pos} pci=12:00.0,22:00.0", true},
        {"rail{pos} pci=12:00.0,22:00.0\nvf{n} kind=vf\nmgmt{n} link=ethernet optional", true},
        {"left pci=12:00.0\nright pci=22:00.0", true},
        {"rail{n} link=infiniband expect=1,2", true},
        {"rail{gpu} link=infiniband gpus=2 expect=2", true},
        {"rail{pos} pci=12:00.0,22:00.0,32:00.0", false},
        {"rail{pos} pci=12:00.0,22:00.0\nstore{n} link=ethernet", false},
        {"rail{n} link=infiniband expect=2", false},
        {"rail{n} link=infiniband expect=2,4", false},
        {"rail{gpu} link=infiniband expect=2", false},
        {"rail{gpu} link=infiniband gpus=2", false},
    }));
    CAPTURE(rules);
    ServerHost host{singles_tree(2), rules};
    host.reboot({});
    for (const unsigned bus : {0x18U, 0x28U})
        host.kernel.add_function(host.part(bus).endpoint, host.part(bus).pci_class);
    host.plug(host.card(0x22));
    CHECK_FALSE(host.serve().plan.state.settling.done());
    host.plug(host.card(0x12));
    CHECK(host.serve().plan.state.settling.done() == is_closed);
    CHECK(host.serve(quiet_period).plan.state.settling.done());
    CHECK(host.codes_of("verify") == "0");
}

TEST_CASE("On Azure a closed line for the front end does not end the wait for InfiniBand") {
    const bool on_azure = GENERATE(false, true);
    ServerHost host{singles_tree(1), "front0 pci=12:00.0"};
    host.tree.put("/sys/class/dmi/id/chassis_asset_tag", on_azure ? azure_tag : "other");
    host.reboot({});
    host.plug(host.card(0x12));
    CHECK(host.serve().plan.state.settling.done() == !on_azure);
}

} // namespace rdmaname::test
