#include "report/consumers.h"
#include "support/cards.h"
#include "support/catch.h"

using namespace rdmaname;
using namespace rdmaname::test;

namespace {

using Items = std::vector<Selection::Item>;

// `line` is the one of /etc/test.rules that named it.
ListedDevice listed(const std::string& name, unsigned line, const std::vector<Link>& links) {
    ListedDevice device;
    device.device.name = name;
    device.rule = "/etc/test.rules:" + std::to_string(line);
    unsigned number = 1;
    for (const Link link : links)
        device.details.ports.push_back({number++, link, "active", ""});
    return device;
}

Listing host() {
    Listing listing;
    listing.devices = {listed("ib10", 1, {Link::infiniband}), listed("ib2", 1, {Link::infiniband, Link::ethernet}),
                       listed("ib1", 1, {Link::infiniband}), listed("eth0", 2, {Link::ethernet})};
    return listing;
}

} // namespace

TEST_CASE("Jobs get the fabric lines' devices, or else all InfiniBand ports, in number order") {
    const Items infiniband{{"ib1", {1}}, {"ib2", {1}}, {"ib10", {1}}};
    const auto under = [](const std::string& line) {
        return select_ports(host(), rules_of("ib{n} link=infiniband\n" + line), {}).chosen;
    };
    CHECK(under("eth{n} link=ethernet") == infiniband);
    CHECK(under("eth{n} link=ethernet fabric") == Items{{"eth0", {1}}});
    CHECK(under("eth{n} link=ethernet fabric dmi.sys_vendor=other") == infiniband);
}

TEST_CASE("Globs select devices or ports, and one that selects nothing is reported") {
    const Selection selection = select_ports(host(), {}, {"ib2:2", "ib1*", "typo"});
    CHECK(selection.chosen == Items{{"ib1", {1}}, {"ib2", {2}}, {"ib10", {1}}});
    CHECK_THAT(selection.warnings.at(0), mentions("typo"));
}

TEST_CASE("Neither a sub-device nor a name that a shell would run is selected") {
    Listing listing;
    listing.devices = {listed("a;reboot", 1, {Link::infiniband}), listed("smi0", 1, {Link::infiniband})};
    listing.devices[1].device.sub_device = true;
    const Selection selection = select_ports(listing, {}, {});
    CHECK(selection.chosen.empty());
    CHECK_THAT(selection.warnings.at(0), mentions("left out"));
    CHECK(export_lines(environment_for(consumer_names(), selection)).empty());
}

TEST_CASE("Each consumer gets its own syntax, and no variable is set twice") {
    const Selection selection = select_ports(host(), {}, {"ib2", "eth0"});
    CHECK(export_lines(environment_for(default_consumers, selection)) ==
          "export UCX_NET_DEVICES=eth0:1,ib2:1,ib2:2\nexport NCCL_IB_HCA='=eth0:1,ib2:1,ib2:2'\n");
    const Environment all = environment_for(consumer_names(), selection);
    CHECK(assignment_lines(all) == "UCX_NET_DEVICES=eth0:1,ib2:1,ib2:2\n"
                                   "NCCL_IB_HCA==eth0:1,ib2:1,ib2:2\n"
                                   "OMPI_MCA_btl_openib_if_include=eth0:1,ib2:1,ib2:2\n"
                                   "FI_VERBS_DEVICE_NAME=eth0,ib2\n"
                                   "MV2_IBA_HCA=eth0:ib2\n"
                                   "NVSHMEM_HCA_LIST=eth0:1,ib2:1,ib2:2\n"
                                   "NVSHMEM_ENABLE_NIC_PE_MAPPING=1\n");
    CHECK(all.warnings.empty());
    CHECK_THAT(environment_json(all, selection), mentions(R"("MV2_IBA_HCA": "eth0:ib2")"));
}

TEST_CASE("A consumer that would select too much or too little is warned of") {
    const auto warnings = [](const std::string& consumer, const std::string& glob) {
        return environment_for({consumer}, select_ports(host(), {}, {glob})).warnings;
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
