#include "jobs/job_setup.h"
#include "jobs/port_names.h"
#include "ports/environment.h"
#include "ports/job_ports.h"
#include "support/cards.h"
#include "support/catch.h"

using namespace rdmaname;
using namespace rdmaname::test;

namespace {

using Items = std::vector<Selection::Item>;

ListedDevice listed(const std::string& name, const std::vector<Link>& links) {
    ListedDevice device;
    device.device.name = name;
    unsigned number = 1;
    for (const Link link : links)
        device.details.ports.push_back({number++, link, PortState::active, ""});
    return device;
}

Listing host() {
    Listing listing;
    listing.devices = {listed("ib10", {Link::infiniband}), listed("ib2", {Link::infiniband, Link::ethernet}),
                       listed("ib1", {Link::infiniband}), listed("eth0", {Link::ethernet})};
    return listing;
}

} // namespace

TEST_CASE("Jobs get the fabric lines' devices, or else all InfiniBand ports, in number order") {
    Listing listing = host();
    CHECK(select_job_ports(listing).chosen == Items{{"ib1", {1}}, {"ib2", {1}}, {"ib10", {1}}});
    listing.has_fabric_rule = true;
    CHECK(select_job_ports(listing).chosen.empty());
    listing.devices.back().on_fabric_rule = true;
    CHECK(select_job_ports(listing).chosen == Items{{"eth0", {1}}});
}

TEST_CASE("A port that is down is for jobs unless its card has another that is up") {
    Listing listing;
    listing.devices = {listed("a", {Link::infiniband}), listed("b", {Link::infiniband})};
    listing.devices[0].device.card = ib("3b:00.0", 1);
    ListedDevice& second = listing.devices[1];
    second.details.ports[0].state = PortState::down;
    const auto role_at = [&](const char* address) {
        second.device.card = ib(address, 2);
        return role_of(listing, second, second.details.ports[0]);
    };
    CHECK(role_at("3c:00.0") == PortRole::job);
    CHECK(role_at("3b:00.1") == PortRole::second_port);
    second.on_fabric_rule = listing.has_fabric_rule = true;
    CHECK(role_at("3b:00.1") == PortRole::job);
}

TEST_CASE("RoCE ports are only candidates, and none beside InfiniBand") {
    Listing listing = host();
    const ListedDevice roce = listing.devices.back();
    CHECK(role_of(listing, roce, roce.details.ports[0]) == PortRole::beside_infiniband);
    listing.devices = {roce};
    CHECK(role_of(listing, roce, roce.details.ports[0]) == PortRole::candidate);
    CHECK_THAT(select_job_ports(listing).why_empty, mentions("add 'fabric' to their rules"));
}

TEST_CASE("Globs select devices or ports, and one that selects nothing is reported") {
    const Selection selection = select_ports(host(), {"ib2:2", "ib1*", "typo"});
    CHECK(selection.chosen == Items{{"ib1", {1}}, {"ib2", {2}}, {"ib10", {1}}});
    CHECK_THAT(environment_for({}, selection).warnings.at(0), mentions("typo"));
}

TEST_CASE("Neither a sub-device nor a name that a shell would run is selected") {
    Listing listing;
    listing.devices = {listed("a;reboot", {Link::infiniband}), listed("smi0", {Link::infiniband})};
    listing.devices[1].device.sub_device = true;
    const Selection selection = select_job_ports(listing);
    CHECK(selection.chosen.empty());
    CHECK_THAT(selection.warnings.at(0), mentions("left out"));
    CHECK(export_lines(environment_for(consumer_names(), selection)).empty());
}

TEST_CASE("Each consumer gets its own syntax, and no variable is set twice") {
    const Selection selection = select_ports(host(), {"ib2", "eth0"});
    CHECK(export_lines(environment_for(default_consumers, selection)) ==
          "export UCX_NET_DEVICES=eth0:1,ib2:1,ib2:2\nexport NCCL_IB_HCA='=eth0:1,ib2:1,ib2:2'\n");
    const Environment all = environment_for({"nccl", "openmpi", "libfabric", "mvapich2", "nvshmem"}, selection);
    CHECK(assignment_lines(all) == "UCX_NET_DEVICES=eth0:1,ib2:1,ib2:2\n"
                                   "NCCL_IB_HCA==eth0:1,ib2:1,ib2:2\n"
                                   "OMPI_MCA_btl_openib_if_include=eth0:1,ib2:1,ib2:2\n"
                                   "FI_VERBS_DEVICE_NAME=eth0,ib2\n"
                                   "MV2_IBA_HCA=eth0:ib2\n"
                                   "NVSHMEM_HCA_LIST=eth0:1,ib2:1,ib2:2\n");
    REQUIRE(all.warnings.size() == 1);
    CHECK_THAT(all.warnings[0], mentions("FI_VERBS_DEVICE_NAME: before release 2.6.0 a list selects nothing"));
    CHECK_THAT(environment_json(all, selection), mentions(R"("MV2_IBA_HCA": "eth0:ib2")"));
}

TEST_CASE("A consumer that would select too much or too little is warned of") {
    const auto warnings = [](const std::string& consumer, const std::string& glob) {
        return environment_for({consumer}, select_ports(host(), {glob})).warnings;
    };
    CHECK_THAT(warnings("libfabric", "ib1").at(0), mentions("ib1 also selects ib10"));
    CHECK_THAT(warnings("mvapich2", "ib10").at(0), mentions("ib10 also selects ib1"));
    CHECK(warnings("libfabric", "ib1*").empty());
    CHECK(warnings("nccl", "ib1").empty());

    Selection many;
    many.chosen = {{"sixteen_letters_", std::vector<unsigned>(33, 1)}};
    const auto limits = environment_for(default_consumers, many).warnings;
    CHECK_THAT(limits.at(0), mentions("longer than 15 bytes"));
    CHECK_THAT(limits.at(1), mentions("only 32 of these 33"));
}

TEST_CASE("libfabric gets the common prefix where that selects exactly the devices") {
    const auto value = [](const std::vector<std::string>& globs) {
        return environment_for({"libfabric"}, select_ports(host(), globs)).variables.at(0).second;
    };
    CHECK(value({"ib*"}) == "ib");
    CHECK(value({"ib1*"}) == "ib1");
    CHECK(value({"ib2", "ib10"}) == "ib2,ib10");
}

TEST_CASE("UCX and MVAPICH2 never get more entries than they hold") {
    Selection many;
    for (unsigned number = 0; number < 70; number++)
        many.chosen.push_back({"d" + std::to_string(100 + number), {1}});
    const Environment environment = environment_for({"ucx", "mvapich2"}, many);
    CHECK(std::ranges::count(environment.variables.at(0).second, ',') == 63);
    CHECK(std::ranges::count(environment.variables.at(1).second, ':') == 9);
    CHECK(environment.warnings.size() == 2);
}

TEST_CASE("Internal functions and switchdev ports are never for jobs, whatever the rules say") {
    Listing listing;
    listing.devices = {listed("nvlink", {Link::infiniband}), listed("eswitch", {Link::ethernet, Link::ethernet}),
                       listed("rail", {Link::ethernet})};
    listing.devices[0].device.card.internal = true;
    for (auto& port : listing.devices[1].details.ports)
        port.raw = true;
    CHECK(role_of(listing, listing.devices[2], listing.devices[2].details.ports[0]) == PortRole::candidate);
    CHECK_THAT(select_job_ports(listing).why_empty, mentions("NVSwitches"));
    CHECK(select_ports(listing, {"*"}).chosen == Items{{"rail", {1}}});
    listing.has_fabric_rule = true;
    for (auto& device : listing.devices)
        device.on_fabric_rule = true;
    CHECK(select_job_ports(listing).chosen == Items{{"rail", {1}}});
    listing.devices.pop_back();
    CHECK_THAT(select_job_ports(listing).why_empty, mentions("Make a VF or a sub-function"));
}

TEST_CASE("In a network namespace a RoCE port needs no fabric line") {
    Listing listing;
    listing.devices = {listed("vf0", {Link::ethernet})};
    listing.devices[0].device.card.kind = Kind::vf;
    CHECK(select_job_ports(listing).chosen.empty());
    listing.host.confined = true;
    CHECK(select_job_ports(listing).chosen == Items{{"vf0", {1}}});

    // In shared mode a pod sees every device, and its own is the one whose interface it has.
    listing.devices.push_back(listed("vf1", {Link::ethernet}));
    listing.devices[1].has_interface_here = true;
    CHECK(select_job_ports(listing).chosen == Items{{"vf1", {1}}});
}

TEST_CASE("A container that is given all devices gets the host's choice") {
    Listing listing;
    listing.devices = {listed("ib0", {Link::infiniband}), listed("front", {Link::ethernet})};
    listing.host.confined = true;
    CHECK(select_job_ports(listing).chosen == Items{{"ib0", {1}}});
}

TEST_CASE("A job port that is down, or whose firmware hangs, is given with a warning") {
    Listing listing = host();
    listing.devices[0].details.ports[0].state = PortState::init;
    listing.devices[2].details.hung = true;
    const auto warnings = environment_for({}, select_job_ports(listing)).warnings;
    REQUIRE(warnings.size() == 2);
    CHECK_THAT(warnings[0],
               mentions("ib10:1 (") && mentions("is not active: it has a link, and is still in state init"));
    CHECK(warnings[1] == "the firmware of ib1 does not answer");
}
