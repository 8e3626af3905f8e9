// The file from `init` must be right on the next machine of the type.
#include "model/text.h"
#include "report/listing_file.h"
#include "store/json.h"
#include "support/catch.h"
#include "support/server_host.h"

namespace rdmaname::test {
namespace {

using TreeEdits = std::vector<std::pair<std::string, std::string>>;

std::string edited_tree(const std::string& name, const TreeEdits& edits = {}) {
    std::string text = source_file("tests/samples/trees/" + name + ".txt");
    for (const auto& [from, to] : edits) {
        REQUIRE(has_text(text, from));
        for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
            text.replace(at, from.size(), to);
    }
    return text;
}

std::string without_comments(const std::string& file) {
    std::string rules;
    for (const auto line : words_of(file, "\n"))
        if (!line.starts_with('#'))
            rules += std::string{line} + "\n";
    return rules;
}

struct BootedTree : ServerHost {
    explicit BootedTree(const std::string& text, const std::string& rules = "")
        : ServerHost{Server::parse(text, ""), rules} {
        boot_without();
    }

    // Also checks what holds for every file.
    std::string init(const std::string& options = "") {
        const Outcome here = run("init " + options);
        REQUIRE(here.status == 0);
        tree.put("/listing.json", run("list --json").out);
        CHECK(run("init " + options + " --machine " + tree.root + "/listing.json").out == here.out);
        tree.put("/new/50-site.rules", here.out);
        CHECK_THAT(run("check --strict " + tree.root + "/new/50-site.rules").out, mentions("0 errors, 0 warnings"));
        return here.out;
    }
};

struct ListedFleet {
    void add(const std::string& stem, const std::string& text, unsigned count = 1) {
        add(stem, read_listing(BootedTree{text}.run("list --json").out), count);
    }

    void add(const std::string& stem, Listing listing, unsigned count) {
        for (unsigned n = 1; n <= count; n++) {
            listing.host_name = stem + std::to_string(n);
            nodes.put("/nodes/" + listing.host_name + ".json", listing_json(listing));
        }
    }

    ModelHost::Outcome init() { return ModelHost{}.run("init --strict --machine " + nodes.root + "/nodes"); }

    Tree nodes{};
};

const std::string asset_tag_word = " asset=7783-7084-3265-9085-8269-3286-77";

} // namespace

TEST_CASE("init pins no PCI domain that Hyper-V chose") {
    const auto [name, edits, port] = GENERATE(table<std::string, TreeEdits, std::string>({
        {"azure-hbv2-2021", {}, "mlx5_ib0:1"},
        {"azure-hbv2-2021", {{asset_tag_word, ""}, {"MT_0000000010", "MT_0000000999"}}, "mlx5_ib0:1"},
        {"azure-hbv2-2021", {{asset_tag_word, ""}, {"Virtual Machine", ""}}, "mlx5_ib0:1"},
        {"azure-nc24rs-v3", {{"86fc", "df9f"}}, "mlx4_ib0:1"},
    }));
    const std::string file = BootedTree{edited_tree(name, edits)}.init();
    CAPTURE(file);
    TreeEdits redrawn = edits;
    redrawn.emplace_back("df9f", "41c2");
    BootedTree next{edited_tree(name, redrawn), file};
    CHECK(next.codes_of("verify --strict --fabric") == "0");
    CHECK(next.ports_of() == port);
}

TEST_CASE("init names no card after a GPU whose number Hyper-V draws") {
    BootedTree vm{edited_tree("azure-nd-mi200", {{asset_tag_word, ""}, {"MT_0000000223", "MT_0000000999"}})};
    CHECK_THAT(vm.init(), mentions("\nmlx5_ib{n} driver=mlx5_core link=infiniband") && mentions("expect=8 fabric\n"));
}

TEST_CASE("init replaces a rule that pins such a domain, and keeps its name") {
    BootedTree vm{edited_tree("azure-nc24rs-v3"), "mlx4_fast3 pci=86fc:00:02.0 fabric"};
    CHECK(without_comments(vm.init()) == "mlx4_fast{n} driver=mlx4_core link=infiniband pci_id=15b3:1004 internal=no "
                                         "kind=physical expect=1 start=3 fabric\n");
}

TEST_CASE("init keeps the names of two cards of one chip under Hyper-V, or says that it cannot") {
    const auto vm_with = [](const std::string& board) {
        return "#host product='Virtual Machine'\n41c2:00:02.0 0207 15b3:101e 0 link=ib board=A\ndf9f:00:02.0 0207 "
               "15b3:101e 0 link=ib board=" +
               board;
    };
    const std::string rules = "mlx5_stor0 pci=41c2:00:02.0\nmlx5_fab0 pci=df9f:00:02.0";
    const std::string file = BootedTree{vm_with("B"), rules}.init("--strict");
    CHECK_THAT(BootedTree(vm_with("B"), file).run("list").out,
               mentions("mlx5_stor0  41c2") && mentions("mlx5_fab0   df9f"));
    CHECK(BootedTree(vm_with("A"), rules).codes_of("init --strict") == "1 loses-name");
}

TEST_CASE_METHOD(ListedFleet, "A node is named if a count would swap its cards of different boards") {
    const auto node_with = [](const std::string& bus) {
        return "0000:" + bus + ":00.0 0207 15b3:101b 0 link=ib board=A\n0000:98:00.0 0207 15b3:101b 0 link=ib board=B";
    };
    add("node", node_with("17"), 3);
    add("odd", node_with("b1"));
    CHECK_THAT(init().out, mentions("odd1 cannot be told from"));
}

TEST_CASE("init goes by no GUID") {
    const std::string file = BootedTree{edited_tree("azure-mana")}.init();
    CHECK(without_comments(file).empty());
    CHECK_THAT(file, mentions("nothing tells whether this size supports RDMA"));

    const std::string function = "0000:00:01.0/0000:07:00.0 0207 15b3:101b 0 link=ib\n";
    CHECK(without_comments(BootedTree{function + function}.init()) ==
          "keep driver=mlx5_core link=infiniband pci_id=15b3:101b internal=no kind=physical expect=2 fabric\n");
}

TEST_CASE("Under the file from init, jobs get only the cabled InfiniBand port of a ConnectX-3") {
    const auto [name, edits, port] = GENERATE(table<std::string, TreeEdits, std::string>({
        {"cx3-vpi", {}, "mlx4_ib0:2"},
        {"cx3-vpi", {{"up=2", "up=1,2"}}, "mlx4_ib0:2"},
        {"cx3-vpi", {{"layers=eth,ib", ""}}, "mlx4_ib0:2"},
        {"cx3-ib-then-eth", {}, "mlx4_ib0:1"},
        {"cx3-three-cards", {}, "mlx4_ib0:1"},
    }));
    const std::string file = BootedTree{edited_tree(name, edits)}.init();
    BootedTree next{edited_tree(name, edits), file};
    CHECK(next.ports_of() == port);
    CHECK(next.codes_of("verify --strict --fabric") == "0");
}

TEST_CASE("A port of a fabric device that has been active is missed when it is down") {
    BootedTree host{edited_tree("cx3-ib-then-eth", {{"layers=ib,eth", ""}, {"up=1", "up=1,2"}}),
                    "mlx4_ib0 driver=mlx4_core fabric"};
    CHECK(host.ports_of() == "mlx4_ib0:1,mlx4_ib0:2");
    host.server.functions.at(0).facts["up"] = "1";
    host.boot_without();
    CHECK(host.codes_of("verify --fabric") == "1 port-down");
}

TEST_CASE("init says so where RoCE rails cannot be told from the front end") {
    CHECK_THAT(BootedTree{edited_tree("oci-l40s")}.init(),
               mentions("Nothing tells the fabric from the front end") && !mentions(" fabric\n"));
    const TreeEdits one_port{{"0000:59:01.0/0000:5a:00.1", "#"}, {"0000:d3:01.0/0000:d4:00.1", "#"}};
    CHECK_THAT(BootedTree{edited_tree("oci-l40s", one_port)}.init(), mentions("# A guess: the rails are"));
}

TEST_CASE("init keeps bnxt_re in the names of Broadcom cards") {
    CHECK_THAT(BootedTree{edited_tree("smc-mi300x-thor2")}.init(), mentions("\nbnxt_re_roce{gpu} driver=bnxt_en"));
}

TEST_CASE("The file from init --keep-names passes check --strict, and renames nothing") {
    BootedTree host{edited_tree(GENERATE("onprem-cx6", "smc-mi300x-thor2", "azure-nc24rs-v3", "aws-b200-no-umad"))};
    const Names names = host.kernel.names();
    host.tree.put(local_rules_path, host.init("--keep-names"));
    CHECK(host.codes_of("apply --strict") == "0");
    CHECK(host.kernel.names() == names);
}

TEST_CASE_METHOD(ListedFleet, "One file serves nodes that have a card in different slots") {
    const std::string moved = edited_tree("onprem-cx6", {{"0000:16:02.0/0000:17:00.0", "0000:30:02.0/0000:31:00.0"}});
    add("node", edited_tree("onprem-cx6"), 3);
    add("odd", moved);
    const auto file = init();
    CHECK(file.status == 0);
    CHECK_THAT(file.out, mentions("{pos} pci=0000:98:00.0,0000:98:00.1"));
    for (const auto& text : {edited_tree("onprem-cx6"), moved}) {
        BootedTree node{text, file.out};
        CHECK(node.codes_of("verify --strict --fabric") == "0");
        CHECK(node.ports_of() == "mlx5_ib0:1");
    }
}

TEST_CASE_METHOD(ListedFleet, "Nodes that are cabled on different ports get their own, or are named") {
    TreeEdits link;
    const bool is_roce = GENERATE(false, true);
    if (is_roce)
        link = {{"0207", "0200"}, {"link=ib", "link=eth"}};
    const std::string second = edited_tree("cx5-port2-cabled", link);
    link.insert(link.end(), {{"ib0:down up=none", "ib0:ip"}, {"ib1:ip", "ib1:down up=none"}});
    const std::string first = edited_tree("cx5-port2-cabled", link);
    const unsigned peers = GENERATE(1U, 2U);
    add("peer", first, peers);
    add("odd", second);

    const auto file = init();
    CHECK(file.status == (is_roce ? 1 : 0));
    if (is_roce) {
        CHECK_THAT(file.log, mentions(peers == 2 ? "is not right for odd1, where 0000:3b:00.0" : "is not right for"));
    } else {
        CHECK(BootedTree{first, file.out}.ports_of() == "mlx5_ib0:1");
        CHECK(BootedTree{second, file.out}.ports_of() == "mlx5_ib1:1");
    }
}

TEST_CASE("init keeps what a machine's rules say") {
    const std::string rails = "mlx5_ib{pos} pci=0000:17:00.0,0000:44:00.0,0000:8f:00.0,0000:c1:00.0 expect=4";
    const std::string rules = GENERATE_COPY(
        rails + " serves=2-3,0-1,4-5,6-7 fabric altname\n",
        "keep pci=0000:17:00.0 expect=1 fabric\nmlx5_x{n} link=infiniband optional fabric\n{pf}v{vf} kind=vf\n");
    BootedTree host{edited_tree("hgx-h200-4hca"), rules};
    CHECK(without_comments(host.init()) == rules);
}

TEST_CASE("init keeps a waived card") {
    BootedTree host{edited_tree("hgx-h200-4hca"),
                    GENERATE("mlx5_ib{pos} pci=17:00.0,44:00.0,8f:00.0,c1:00.0 fabric",
                             "mlx5_ib{n} link=infiniband fabric", "mlx5_ib{n} link=infiniband expect=4 fabric")};
    host.boot_without({0x44});
    REQUIRE(host.run("accept --force").status == 0);
    BootedTree next{edited_tree("hgx-h200-4hca"), host.init()};
    CHECK(next.ports_of() == "mlx5_ib0:1,mlx5_ib1:1,mlx5_ib2:1,mlx5_ib3:1");
    next.forget_record();
    next.boot_without({0x44});
    CHECK(next.codes_of("verify") == "1 missing");
}

TEST_CASE_METHOD(ListedFleet, "A file for Azure fails no other size with as many CPUs") {
    add("hb", edited_tree("azure-hbv2-2021"));
    add("nd", edited_tree("azure-nd-mi200"));
    add("login", edited_tree("azure-mana"));
    CHECK(init().status == 0);
    CHECK(without_comments(init().out).empty());

    add("nc", edited_tree("azure-nc24rs-v3"));
    const std::string file = init().out;
    CHECK(BootedTree{edited_tree("azure-nc24rs-v3"), file}.ports_of() == "mlx4_ib0:1");
    CHECK(BootedTree{edited_tree("azure-mana", {{"cpus=4", "cpus=24"}}), file}.codes_of("verify --strict") == "0");
}

TEST_CASE_METHOD(ListedFleet, "VMs that differ only in the domains that Hyper-V chose are of one type") {
    Listing listing = read_listing(BootedTree{edited_tree("azure-hbv2-2021")}.run("list --json").out);
    for (std::uint32_t domain = 0x1000; domain < 0x1000 + 300; domain++) {
        listing.devices.at(1).device.card.pci.value().domain = domain;
        add(fmt::format("vm{}-", domain), listing, 1);
    }
    CHECK(init().status == 0);
}

TEST_CASE_METHOD(ListedFleet, "A product name is matched exactly, or refused") {
    const auto [product, can_be_written] = GENERATE(table<std::string, bool>({{"\u670d\u52a1\u5668", true},
                                                                              {"R650 \"XL\"", true},
                                                                              {"R650\\2", true},
                                                                              {"R*\\[2]?", true},
                                                                              {"R650\tXL", false},
                                                                              {"R650\u00a0XL", false},
                                                                              {"R650 \xff", false},
                                                                              {"a|b", false},
                                                                              {"it's \"R\"", false}}));
    Listing listing = read_listing(BootedTree{edited_tree("onprem-cx6")}.run("list --json").out);
    listing.host.machine.dmi["product_name"] = product;
    add("a", listing, 1);
    add("b", edited_tree("cx3-three-cards"));
    const auto file = init();
    CHECK(file.status == (can_be_written ? 0 : 2));
    if (!can_be_written) {
        CHECK_THAT(file.log, mentions("no rule can match exactly"));
        CHECK(file.out.empty());
        return;
    }
    const Rules rules = parse_rules({{{"file", file.out, ""}}, {}});
    const Card& card = listing.devices.at(0).device.card;
    CHECK(rules.errors.empty());
    CHECK(rules.match(card, listing.host.machine));
    for (const char* other : {"R650 XXLX", "R650/2", "Rx\\2x", "Example R730"})
        CHECK_FALSE(rules.match(card, {{{"product_name", other}}, 64}));
}

TEST_CASE("A listing without rules, as earlier releases wrote it, keeps its names") {
    BootedTree host{edited_tree("onprem-cx6"), "mlx5_fast{n} link=infiniband fabric"};
    Json json = Json::parse(host.run("list --json").out);
    REQUIRE(json.erase("rules") == 1);
    host.tree.put("/old.json", json.dump());
    CHECK_THAT(host.run("init --machine " + host.tree.root + "/old.json").out,
               mentions("\nmlx5_fast0 pci=0000:17:00.0 driver=mlx5_core kind=physical expect=1 fabric\n"));
}

} // namespace rdmaname::test
