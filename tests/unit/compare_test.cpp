#include "fleet/report.h"
#include "model/text.h"
#include "report/listing_file.h"
#include "support/catch.h"
#include "support/tree.h"

#include <nlohmann/json.hpp>
#include <random>

using namespace rdmaname;
using namespace rdmaname::test;

namespace {

ListedDevice listed_card(const std::string& name, unsigned domain, Link link) {
    ListedDevice listed;
    const bool infiniband = link == Link::infiniband;
    listed.device.name = name;
    listed.device.card.pci = PciAddress{domain, 0, 0, 0};
    listed.device.card.link = link;
    listed.device.card.pci_id = infiniband ? "15b3:101c" : "15b3:1016";
    listed.device.card.board_id = infiniband ? "MT_1" : "MSF_2";
    listed.details = {{{1, link, PortState::active, "", {}}}, "20.28", {}};
    if (infiniband)
        listed.details.ports[0].pkeys = {{0x800b}, {0x7fff}};
    listed.rule = "/r:1";
    return listed;
}

struct Cluster {
    // As on Azure, the Ethernet card of each has an address of its own.
    void add_nodes(unsigned count, unsigned cards = 8) {
        for (; count > 0; count--) {
            const auto number = static_cast<unsigned>(nodes.size() + 1);
            Listing& node = nodes.emplace_back();
            node.host_name = "node" + std::to_string(1000 + number).substr(1);
            for (unsigned c = 0; c < cards; c++)
                node.devices.push_back(listed_card("mlx5_ib" + std::to_string(c), 0x101 + c, Link::infiniband));
            node.devices.push_back(listed_card("mlx5_an0", number % 2 == 0 ? number : 0xa000 + number, Link::ethernet));
        }
    }

    std::vector<ListedDevice>& devices(unsigned number) { return nodes.at(number - 1).devices; }
    void drop(unsigned number, int first, int count = 1) {
        devices(number).erase(devices(number).begin() + first, devices(number).begin() + first + count);
    }

    Comparison comparison() const {
        Collection collection;
        for (const auto& node : nodes)
            collection.add_text(listing_json(node), "file");
        return compare_fleet(std::move(collection).finish());
    }

    // The lines of all nodes, each after its label, shuffled as they would arrive.
    std::string stream(const std::vector<std::string>& labels, unsigned seed) const {
        std::vector<std::string> texts;
        std::vector<std::size_t> turns;
        for (const auto& node : nodes) {
            const std::string& text = texts.emplace_back(listing_json(node));
            turns.insert(turns.end(), split(text, '\n').size() - 1, texts.size() - 1);
        }
        std::shuffle(turns.begin(), turns.end(), std::mt19937{seed});
        std::string lines;
        for (const std::size_t n : turns) {
            const std::size_t length = texts[n].find('\n') + 1;
            lines += labels.at(n) + ": " + texts[n].substr(0, length);
            texts[n].erase(0, length);
        }
        return lines;
    }

    std::vector<Listing> nodes;
};

std::string findings_in(const Comparison& comparison) {
    std::string text;
    for (const auto& f : comparison_findings(comparison))
        text += to_string(f.severity) + " " + to_string(f.code) + " " + f.message + "\n";
    return text;
}

std::string compared(const std::string& text) {
    Collection collection;
    collection.add_text(text, "all");
    return comparison_text(compare_fleet(std::move(collection).finish()));
}

} // namespace

TEST_CASE_METHOD(Cluster, "compare shows the minority, and how it differs") {
    add_nodes(7);
    std::string wanted;
    SECTION("in nothing but addresses") {
        for (auto& listed : devices(2))
            listed.device.card.pci.value().domain += 0x200;
    }
    SECTION("names") {
        for (const unsigned n : {2U, 3U})
            std::swap(devices(n)[0].device.name, devices(n)[1].device.name);
        wanted = "error other-name node[002-003]: mlx5_ib1 is called mlx5_ib0\n"
                 "error other-name node[002-003]: mlx5_ib0 is called mlx5_ib1\n";
    }
    SECTION("a missing card") {
        drop(4, 3);
        wanted = "error other-card node004: mlx5_ib3 is missing\n";
    }
    SECTION("a missing card, on a node with other addresses") {
        drop(4, 3);
        for (auto& listed : devices(4))
            listed.device.card.pci.value().domain += 0x200;
        wanted = "error other-card node004: mlx5_ib3 is missing\n";
    }
    SECTION("a card that was missing at the first boot, so that the next has its name") {
        drop(4, 6);
        devices(4)[6].device.name = "mlx5_ib6";
        wanted = "error other-card node004: mlx5_ib6 is missing\n"
                 "error other-name node004: mlx5_ib7 is called mlx5_ib6\n";
    }
    SECTION("all of InfiniBand, on two nodes") {
        drop(1, 0, 8);
        drop(2, 0, 8);
        wanted = "error other-card node[001-002]: mlx5_ib[0-7] are missing\n";
    }
    SECTION("a further card") {
        devices(5).push_back(listed_card("mlx5_ib8", 0x100, Link::infiniband));
        wanted = "warning other-card node005: it has mlx5_ib8 (15b3:101c MT_1), which most do not\n";
    }
    SECTION("firmware, rule and partition key") {
        for (auto& listed : devices(1))
            listed.details.firmware = "20.27";
        devices(2)[8].rule = "";
        devices(3)[0].details.ports[0].pkeys = {{0x7fff}, {0x8012}};
        wanted = "warning other-firmware node001: the firmware of mlx5_an0,mlx5_ib[0-7] is 20.27, not 20.28\n"
                 "warning other-rule node002: the rule of mlx5_an0 is none, not /r:1\n"
                 "error other-pkey node003: the partition key of mlx5_ib0 is 0x8012+0x7fff, not 0x800b+0x7fff\n";
    }
    SECTION("a port that is down, whose key means nothing") {
        devices(6)[2].details.ports[0] = {1, Link::infiniband, PortState::down, "", {{0xffff}}};
        wanted = "warning other-state node006: the port state of mlx5_ib2 is down, not active\n";
    }
    SECTION("the name of a VF, but not its absence") {
        for (const unsigned n : {1U, 2U, 3U}) {
            Device& vf =
                devices(n).emplace_back(listed_card(n == 3 ? "mlx5_9" : "vf0", 0x300, Link::infiniband)).device;
            vf.card.kind = Kind::vf;
            vf.card.physfn = PciAddress{0x101, 0, 0, 0};
            vf.card.vf = 0;
        }
        wanted = "error other-name node003: vf0 is called mlx5_9\n";
    }
    CHECK(comparison().groups.size() == 1);
    CHECK(findings_in(comparison()) == wanted);
}

TEST_CASE_METHOD(Cluster, "compare keeps kinds of hardware apart, though one has some of the other's cards") {
    add_nodes(5);
    add_nodes(4, 1);
    CHECK(findings_in(comparison()).empty());
    drop(2, 0);
    drop(7, 0);
    CHECK(findings_in(comparison()) == "error other-card node002: mlx5_ib0 is missing\n"
                                       "error other-card node007: mlx5_ib0 is missing\n");
    CHECK_THAT(comparison_text(comparison()),
               mentions("error: 9 nodes in 2 groups; 2 differ\n") && mentions("alike: node[001,003-005]\n"));
}

TEST_CASE_METHOD(Cluster, "A single node with few of the cards is an outlier, unless it is another machine") {
    add_nodes(3);
    add_nodes(1, 1);
    CHECK(findings_in(comparison()) == "error other-card node004: mlx5_ib[1-7] are missing\n");
    for (auto& node : nodes)
        node.machine_type = node.devices.size() == 9 ? "96 CPUs" : "120 CPUs";
    CHECK(findings_in(comparison()) == "warning no-peer node004: no other node has this hardware\n");
}

TEST_CASE_METHOD(Cluster, "A small group that has some of a large one's cards draws a warning") {
    add_nodes(8);
    add_nodes(2, 3);
    CHECK(findings_in(comparison()) ==
          "warning fewer-cards node[009-010]: only some of the adapters of another group\n");
}

TEST_CASE_METHOD(Cluster, "With no majority, compare says so") {
    add_nodes(4);
    drop(1, 2);
    drop(2, 2);
    nodes[1].host.deviceless.push_back({PciAddress{0x103, 0, 0, 0}, "15b3:101c", "", true, false});
    CHECK(findings_in(comparison()) ==
          "error no-majority there is no majority for the presence of mlx5_ib2: present on "
          "node[003-004]; absent on node001; without an RDMA device on node002\n");
    auto json = nlohmann::json::parse(comparison_json(comparison()));
    CHECK(json["summary"] == "error: 4 nodes in 1 group; no majority");
    CHECK(json["groups"][0]["differences"][0]["usual"].is_null());
    CHECK(json["groups"][0]["differences"][0]["found"][1]["nodes"][0] == "node001");
    CHECK(json["findings"][0]["nodes"].size() == 4);
}

TEST_CASE_METHOD(Cluster, "However the lines of a stream are interleaved, it gives what the files give") {
    add_nodes(4, 2);
    drop(3, 1);
    const std::string wanted = comparison_text(comparison());
    for (unsigned seed = 0; seed < 5; seed++) {
        CHECK(compared(stream({"node001", "node002", "node003", "node004"}, seed)) == wanted);
        CHECK(compared(stream({" 0", " 1", "10", "003"}, seed)) == wanted);
    }
    std::string pretty;
    std::string compact;
    for (const auto& node : nodes) {
        pretty += "Welcome\n" + listing_json(node);
        compact += nlohmann::ordered_json::parse(listing_json(node)).dump() + "\n";
    }
    CHECK(compared(pretty) == wanted);
    CHECK(compared(compact) == wanted);
    CHECK(compared(pretty + listing_json(nodes[2])) == wanted);
}

TEST_CASE_METHOD(Cluster, "A node that fails or is cut off is reported, and the rest are compared") {
    add_nodes(3, 1);
    const std::string cut = "{\n  \"version\": 1,\n  \"host\": \"node009\",\n  \"dev";
    std::string text;
    std::string wanted;
    SECTION("by pdsh and clush") {
        text = "a1: Warning: Permanently added 'a1' to the list of known hosts.\na5: {\n" +
               stream({"a1", "a2", "a3"}, 1) +
               "a4: bash: rdmaname: command not found\npdsh@head: a4: ssh exited with exit code 127\n"
               "clush: a[6-7] (2): command timeout\n";
        wanted =
            "a4: it printed 'bash: rdmaname: command not found'\n"
            "error no-listing: a[6-7]: it printed 'command timeout'\nerror no-listing: a5: its output is cut off\n";
    }
    SECTION("by srun") {
        text = "srun: job 7 queued and waiting for resources\n" + stream({"0", "1", "2"}, 1) +
               "3: rdmaname: no RDMA support\nsrun: error: node008: task 3: Exited with exit code 2\n"
               "4: {\n4:   \"host\": \"node009\",\n";
        wanted = "node008: it printed 'rdmaname: no RDMA support'\nerror no-listing: node009: its output is cut off\n";
    }
    SECTION("by srun, for a node that never ran the command") {
        text = stream({"0", "1", "2"}, 1) + "srun: error: Node failure on node[004-005]\n";
        wanted = "2 more could not be read";
    }
    SECTION("by a tool that puts no label on the rest") {
        text = listing_json(nodes[0]) + listing_json(nodes[1]) + "clush: a[4-5] (2): exited with exit code 255\n" +
               listing_json(nodes[2]) + "a4: Warning: a new key\na4: no route\n";
        wanted = "2 more could not be read";
    }
    SECTION("by cat") {
        text = listing_json(nodes[0]) + cut + listing_json(nodes[1]) + listing_json(nodes[2]);
        wanted = "node009: its output is cut off\n";
    }
    CHECK_THAT(compared(text), mentions("error: 3 nodes in 1 group; none differs; ") && mentions(wanted));
}

TEST_CASE_METHOD(Cluster, "In a folder, files name the nodes that do not name themselves") {
    add_nodes(3, 1);
    nodes[0].host_name = nodes[1].host_name = "localhost";
    const Tree tree{{"/a1.json", listing_json(nodes[0])},      {"/a2", listing_json(nodes[1])},
                    {"/a3.json", listing_json(nodes[2])},      {"/a4.json", ""},
                    {"/a5.json", "{\n  \"version\": 99\n}\n"}, {"/.hidden", ""}};
    Collection collection;
    collection.add_path(tree.root);
    CHECK_THAT(comparison_text(compare_fleet(std::move(collection).finish())),
               mentions("2 more could not be read") && mentions("alike: a[1-2],node003\n") &&
                   mentions("a4: it printed no listing") && mentions("its version, 99, is newer"));
}

TEST_CASE_METHOD(Cluster, "A stream that is too long to be kept whole gives the same") {
    add_nodes(3, 2);
    drop(3, 1);
    const std::string lines = stream({"node001", "node002", "node003"}, 1) + "node004: {";
    // So that the first piece to be split ends inside a listing.
    const auto banner = [&](const std::string& label) {
        return label + ": " + std::string(largest_listing / 2 + 16384 - lines.size() / 4, 'x') + "\n";
    };
    const Tree tree{{"/all", banner("node001") + banner("node002") + lines}};
    Collection collection;
    collection.add_path(tree.root + "/all");
    const Fleet fleet = std::move(collection).finish();
    CHECK(comparison_text(compare_fleet(fleet)) == compared(lines));
    CHECK_THAT(compared(lines), mentions("node003: mlx5_ib1 is missing") && mentions("node004: its output is cut off"));
}

TEST_CASE_METHOD(Cluster, "compare finds swapped cables and a slow link, and is quiet on a routed fabric") {
    add_nodes(500, 2);
    const bool is_routed = GENERATE(false, true);
    for (unsigned n = 1; n <= nodes.size(); n++)
        for (unsigned rail = 0; rail < 2; rail++) {
            Details& details = devices(n)[rail].details;
            details.ports[0].subnet_prefix = fmt::format("fec0:0000:{:04x}:{:04x}", is_routed ? n : 0, rail);
            details.ports[0].ip_subnet = fmt::format("10.{}.{}.0/31", rail, is_routed ? n : 0);
            details.ports[0].rate = n == 9 ? "800 Gb/sec (4X XDR)" : "400 Gb/sec (4X NDR)";
            details.pcie_width = 16;
        }
    std::swap(devices(7)[0].details.ports[0].subnet_prefix, devices(7)[1].details.ports[0].subnet_prefix);
    devices(70)[1].details.ports[0].rate = "200 Gb/sec (2X NDR)";
    devices(71)[0].details.pcie_width = 8;

    CHECK(findings_in(comparison()) ==
          std::string{is_routed ? ""
                                : "warning other-subnet node007: the InfiniBand subnet of mlx5_ib1 is "
                                  "fec0:0000:0000:0000, not fec0:0000:0000:0001\n"
                                  "warning other-subnet node007: the InfiniBand subnet of mlx5_ib0 is "
                                  "fec0:0000:0000:0001, not fec0:0000:0000:0000\n"} +
              "warning slow-link node070: the link rate of mlx5_ib1 is 200 Gb/sec (2X NDR), not 400 Gb/sec (4X NDR)\n"
              "warning slow-link node071: the PCIe width of mlx5_ib0 is 8, not 16\n");
}

TEST_CASE_METHOD(Cluster, "A slow link is found by its speed, with or without a majority") {
    const std::string hdr = "200 Gb/sec (4X HDR)";
    const std::string ndr = "200 Gb/sec (2X NDR)";
    const std::string edr = "100 Gb/sec (4X EDR)";
    const std::string sdr = "10 Gb/sec (4X SDR)";
    const auto slow_among = [&](const std::vector<std::string>& rates) {
        nodes.clear();
        for (const auto& rate : rates) {
            add_nodes(1, 1);
            nodes.back().devices[0].details.ports[0].rate = rate;
        }
        std::string slow;
        for (const auto& finding : comparison_findings(comparison()))
            slow += to_string(finding.code) + " " + finding.message.substr(0, finding.message.find(':')) + ";";
        return slow;
    };
    CHECK(slow_among({ndr, ndr, hdr, hdr}).empty());
    CHECK(slow_among({hdr, edr, edr}).empty());
    CHECK(slow_among({hdr, sdr, sdr}) == "slow-link node[002-003];");
    CHECK(slow_among({hdr, sdr}) == "slow-link node002;");
    CHECK(slow_among({hdr, hdr, hdr, hdr, edr, edr, "50 Gb/sec (1X HDR)", sdr}) ==
          "slow-link node[005-006];slow-link node007;slow-link node008;");
    CHECK(slow_among({ndr, ndr, ndr, ndr, hdr, hdr, hdr, sdr}) == "slow-link node008;");
    CHECK_THAT(findings_in(comparison()), mentions("is " + sdr + ", not 200 Gb/sec"));

    slow_among({hdr, hdr});
    devices(1)[0].details.pcie_width = 4;
    devices(2)[0].details.pcie_width = 16;
    CHECK(findings_in(comparison()) == "warning slow-link node001: the PCIe width of mlx5_ib0 is 4, not 16\n");
}

TEST_CASE_METHOD(Cluster, "compare counts the GPUs of each type of machine") {
    add_nodes(4, 1);
    for (auto& node : nodes) {
        node.host.machine.cpus = 96;
        for (unsigned gpu = 0; gpu < 10; gpu++) {
            const PciAddress address{gpu + 1, 0, 0, 0};
            node.host.topology.gpus.push_back({address, {address}, "10de:2335", 0});
        }
    }
    CHECK(findings_in(comparison()).empty());
    nodes[3].host.topology.gpus.pop_back();
    CHECK(findings_in(comparison()) == "error other-gpu node004: the number of GPUs is 9, not 10\n");
    SECTION("one that has more is a warning") {
        nodes[1].host.topology.gpus.pop_back();
        nodes[2].host.topology.gpus.pop_back();
        CHECK(findings_in(comparison()) == "warning other-gpu node001: the number of GPUs is 10, not 9\n");
    }
    SECTION("two nodes have no majority") {
        nodes.erase(nodes.begin(), nodes.begin() + 2);
        CHECK_THAT(findings_in(comparison()),
                   mentions("error no-majority there is no majority for the number of GPUs: "));
    }
    SECTION("another machine may have fewer") {
        nodes[3].machine_type = "login";
        CHECK(findings_in(comparison()).empty());
    }
    SECTION("a listing from before GPUs has no vote") {
        nodes[3].host.machine.cpus.reset();
        CHECK(findings_in(comparison()).empty());
    }
}

TEST_CASE("Input that would use up the memory is refused, and the limit is named") {
    const auto why_lost = [](const std::string& text) {
        const Tree tree{{"/all", text}};
        Collection collection;
        collection.add_path(tree.root + "/all");
        return std::move(collection).finish().lost.at(0).why;
    };
    const auto lines = [](std::size_t count, const std::string& end) {
        std::string text;
        for (std::size_t line = 0; line < count; line++)
            text += "n" + std::to_string(line) + end;
        return text;
    };
    CHECK_THAT(why_lost(std::string(std::size_t{65} << 20, 'x')), mentions("limit of 64 MiB"));
    CHECK_THAT(why_lost("\n" + std::string(largest_listing + 1, 'x')), mentions("limit of 8 MiB for one line"));
    CHECK_THAT(why_lost(lines(9000, std::string(1000, 'x') + "\n")), mentions("8 MiB for the output of one node"));
    CHECK_THAT(why_lost(lines(most_nodes + 2, ": {\n")), mentions("limit of 100000 nodes"));
}

TEST_CASE_METHOD(Cluster, "A long stream may have each listing on one line") {
    add_nodes(3, 1);
    std::string text;
    for (const auto& node : nodes)
        text += nlohmann::ordered_json::parse(listing_json(node)).dump() + std::string(largest_listing / 2, ' ') + "\n";
    CHECK_THAT(compared(text), mentions("ok: 3 nodes in 1 group"));
}
