// Whole verbs on servers that lose cards and GPUs, with the shipped rules. tests/exhaustive tries every order of these.
#include "model/text.h"
#include "store/record_file.h"
#include "support/catch.h"
#include "support/server_host.h"

namespace rdmaname::test {
namespace {

const Names four_rails{"mlx5_ib0", "mlx5_ib1", "mlx5_ib2", "mlx5_ib3"};
constexpr const char* strictly = "verify --strict --fabric";

Names names_in_record(const ModelHost& host) {
    Names names;
    for (const auto& entry : load_record(host.paths, {}).record.entries)
        names.push_back(entry.assignment.name);
    return names;
}

} // namespace

TEST_CASE("the name of a card that is absent at a first boot stays free") {
    ServerHost host{singles_tree(4) + card_line(0x91), gpu_rule};
    host.boot_without({0x22});
    CHECK(host.kernel.names() == Names{"mlx5_ib0", "mlx5_ib2", "mlx5_ib3", "mlx5_ib4"});
    CHECK(host.codes_of("accept --force") == "0 waived");
    CHECK(host.ports_of() == "mlx5_ib0:1,mlx5_ib2:1,mlx5_ib3:1");
    host.boot_without();
    CHECK(host.kernel.names() == Names{"mlx5_ib0", "mlx5_ib1", "mlx5_ib2", "mlx5_ib3", "mlx5_ib4"});
    CHECK(host.codes_of(strictly) == "0");
}

TEST_CASE("a count skips the fixed name of a card that is expected") {
    ServerHost host{card_line(0x11) + card_line(0x21), "mlx5_ib0 pci=21:00.0 expect=1"};
    host.boot_without({0x21});
    CHECK(host.kernel.names() == Names{"mlx5_ib1"});
}

TEST_CASE("pairs that have lost a card each are not taken for shared cards") {
    ServerHost host{pairs_tree(), gpu_rule};
    host.boot_without();
    host.boot_without({0x12, 0x22});
    CHECK(host.codes_of("accept") == "1 missing");
    CHECK(host.codes_of("accept --force") == "0 waived");
    CHECK(host.codes_of("accept") == "0 waived");
    CHECK(host.codes_of("apply --renumber") == "0 waived");
    CHECK(names_in_record(host) == four_rails);
    host.boot_without({0x12, 0x22});
    CHECK(host.kernel.names() == Names{"mlx5_ib1", "mlx5_ib3"});
    CHECK(host.ports_of("--gpu 2") == "mlx5_ib3:1");
    CHECK_THAT(host.run("list").out, mentions("waived"));
    host.regain(0x22);
    host.regain(0x12);
    CHECK(host.kernel.names() == four_rails);
    CHECK(host.codes_of(strictly) == "0");
}

TEST_CASE("one waiver covers one slot") {
    ServerHost host{pairs_tree(), gpu_rule};
    host.boot_without();
    host.lose(0x12);
    host.run("accept --force");
    host.lose(0x13);
    CHECK(host.codes_of("accept") == "1 missing waived");
    CHECK(host.codes_of("accept --force mlx5_ib1") == "0 waived");
}

TEST_CASE("one waiver covers one of two absent cards that were recorded at one address") {
    Node node{"ib{n} link=infiniband"};
    node.boot({on_bus(1), on_bus(2), on_bus(3)});
    node.accept(Acceptance::waive);
    node.record.entries.at(2).card.pci = on_bus(2).pci;
    node.record.waivers = {{"ib{n}", waived::Card{"ib1", on_bus(2).place()}}};
    node.boot({on_bus(1)});
    CHECK(node.verdict() == Names{"warning waived", "error missing"});
}

TEST_CASE("a waiver by the address of a GPU, as 0.2.0 stored it, covers only that GPU's group") {
    Node node{gpu_rule};
    const Server server = Server::parse(singles_tree(4));
    server.boot(node);
    std::erase_if(node.record.entries, [](const Entry& e) { return e.card.pci.value().bus < 0x30; });
    node.record.baseline = {};
    node.record.waivers = {{"mlx5_ib{gpu}", waived::Card{"", "0000:18:00.0"}}};
    server.without(on_bus(0x12).pci.value()).without(on_bus(0x22).pci.value()).boot(node);
    CHECK(node.verdict() == Names{"warning waived", "error missing"});
}

TEST_CASE("waived cards of a count get their own names, whichever returns first") {
    ServerHost host{pairs_tree(), "ib{n} link=infiniband expect=4"};
    host.boot_without();
    host.boot_without({0x13, 0x22});
    CHECK(host.codes_of("accept --force") == "0 waived");
    host.regain(0x22);
    CHECK(host.kernel.names() == Names{"ib0", "ib2", "ib3"});
}

TEST_CASE("an absent card keeps its place in a count under new rules, and is still missed") {
    ServerHost host{pairs_tree(), "ib{n} link=infiniband"};
    host.boot_without();
    host.lose(0x13);
    host.tree.put(local_rules_path, "rail{n} link=infiniband");
    SECTION("apply") {
        host.run("apply");
    }
    SECTION("a reboot") {
        host.boot_without({0x13});
    }
    CHECK(host.kernel.names() == Names{"rail0", "rail2", "rail3"});
    CHECK_THAT(host.run("verify").out, mentions("error: rail1 (0000:13:00.0) is missing"));
    CHECK(names_in_record(host) == Names{"rail0", "rail1", "rail2", "rail3"});
}

TEST_CASE("a rail that returns while a GPU is waived gets its rail's name") {
    ServerHost host{singles_tree(4), std::string{gpu_rule} + "mlx5_store{n} link=infiniband"};
    host.boot_without();
    host.lose(0x18);
    host.run("accept --force");
    host.lose(0x32);
    CHECK(host.codes_of("accept") == "1 missing waived");
    host.regain(0x32);
    CHECK(host.kernel.names() == four_rails);
}

TEST_CASE("the waiver of a count belongs to its line") {
    ServerHost host{card_line(0x11) + card_line(0x21),
                    "vf{n} kind=vf pci=11:* expect=3\nvf{n} kind=vf pci=21:* expect=3"};
    host.boot_without();
    for (const unsigned number : {0U, 1U, 2U})
        host.plug(vf_of(host.card(0x21), number));
    for (const unsigned number : {0U, 1U})
        host.plug(vf_of(host.card(0x11), number));
    CHECK(host.codes_of("accept --force") == "0 waived");
    host.kernel.unplug(vf_of(host.card(0x21), 2));
    CHECK(host.codes_of("verify") == "1 missing waived");
}

TEST_CASE("a storage card that an earlier line names costs no GPU its card") {
    const std::string options = GENERATE("", " fabric");
    ServerHost host{pairs_tree() + card_line(0x11), "store pci=11:00.0 optional" + options + "\n" + gpu_rule};
    host.boot_without();
    SECTION("there") {}
    SECTION("lent") {
        host.kernel.lend(host.card(0x11));
    }
    SECTION("dead") {
        host.kernel.detach(host.card(0x11));
    }
    SECTION("withheld from a container") {
        host.tree.put("/proc/self/ns/pid", "-> pid:[1]");
        std::remove((host.paths.dev + "/infiniband/uverbs4").c_str());
        REQUIRE_THAT(host.run("list").out, !mentions("store"));
    }
    CHECK(host.ports_of("--gpu 1") == "mlx5_ib1:1");
}

TEST_CASE("with a GPU waived each of the others has its own card, by the numbers that they have now") {
    const bool in_pairs = GENERATE(false, true);
    ServerHost host{in_pairs ? pairs_tree() : singles_tree(4), gpu_rule};
    host.boot_without();
    host.boot_without({0x18});
    CHECK_THAT(host.run("verify").out, mentions("the GPU of mlx5_ib0 is missing"));
    CHECK(host.codes_of("accept --force") == "0 waived");
    for (const unsigned gpu : {0U, 1U, 2U})
        CHECK(host.ports_of(fmt::format("--gpu {}", gpu)) == fmt::format("mlx5_ib{}:1", gpu + 1));
    host.boot_without({0x28});
    CHECK(host.codes_of("verify") == "1 missing");
}

TEST_CASE(
    "a new image on a node that lacks a GPU or a paired card is advised pins, which work and harm no whole node") {
    const unsigned lost = GENERATE(0x19U, 0x12U);
    ServerHost host{pairs_tree(), gpu_rule};
    host.boot_without();
    const std::string pins = host.run("init --keep-names").out;
    host.forget_record();
    host.boot_without({lost});
    CHECK(host.codes_of("accept --force") == "1 missing");
    CHECK_THAT(host.run("verify").out, mentions("'rdmaname init --keep-names'") && !mentions("gpus="));

    host.tree.put("/etc/rdmaname/rules.d/00-pins.rules", pins);
    CHECK(host.run("apply").status == 0);
    CHECK(host.run("accept --force").status == 0);
    CHECK(host.kernel.names().back() == "mlx5_ib3");
    CHECK(host.ports_of("--gpu 0000:29:00.0") == "mlx5_ib3:1");
    host.boot_without();
    CHECK(host.kernel.names() == four_rails);
    CHECK(host.codes_of(strictly) == "0");
}

TEST_CASE("a card that comes at another address beside an absent one's GPU waits for the admin's word") {
    ServerHost host{pairs_tree() + card_line(0x14), gpu_rule};
    host.boot_without({0x14});
    host.boot_without({0x13});
    CHECK(DeviceName::is_kernel_name(host.kernel.names().at(1)));
    CHECK_THAT(host.run("verify").out, mentions("If the adapter at 0000:14:00.0 is its replacement"));
    host.run("apply --renumber");
    CHECK(host.kernel.names() == four_rails);
    CHECK(host.codes_of(strictly) == "0");
}

TEST_CASE("such a card takes no neighbour's number when the rule is edited") {
    const bool at_boot = GENERATE(false, true);
    ServerHost host{pairs_tree() + card_line(0x11), gpu_rule};
    host.boot_without({0x11});
    host.boot_without({0x12});
    host.tree.put(local_rules_path, "rail{gpu} link=infiniband fabric\nspare{n} link=infiniband");
    if (at_boot)
        host.boot_without({0x12});
    else
        host.run("apply");
    Names names = host.kernel.names();
    CHECK(DeviceName::is_kernel_name(names.at(0)));
    CHECK(Names{names.begin() + 1, names.end()} == Names{"rail1", "rail2", "rail3"});
    CHECK_THAT(host.run("verify").out, mentions("If the adapter at 0000:11:00.0 is its replacement"));
    host.run("apply --renumber");
    CHECK(host.kernel.names() == Names{"rail0", "rail1", "rail2", "rail3"});
    CHECK(host.codes_of(strictly) == "0");
}

TEST_CASE("a replacement in Ethernet mode is told as that") {
    const std::string rules = GENERATE(as<std::string>{}, gpu_rule, "ib{n} link=infiniband");
    ServerHost host{pairs_tree(), rules};
    host.boot_without();
    host.lose(0x13);
    Card replacement = host.card(0x13);
    replacement.link = Link::ethernet;
    replacement.guid = {7};
    host.plug(replacement);
    CHECK_THAT(host.run("verify").out,
               mentions("the adapter at that address is now in Ethernet mode") && !mentions("dmesg"));
}

TEST_CASE("cards past the first addresses of a list are told by their holes") {
    ServerHost host{pairs_tree(), "r{pos} pci=12:00.0,13:00.0,22:00.0,23:00.0 expect=1,2"};
    host.boot_without({0x12, 0x13});
    CHECK_THAT(host.run("verify").out,
               mentions("r0 (0000:12:00.0) is missing") && mentions("r1 (0000:13:00.0) is missing"));
    host.boot_without({0x12});
    CHECK_THAT(host.run("verify").out, mentions("too many devices"));
}

TEST_CASE("wait fails if a conflict leaves a required card without its name") {
    ServerHost host{pairs_tree(), "only link=infiniband"};
    host.boot_without();
    CHECK(host.codes_of("wait") == "1 conflict");
}

TEST_CASE("a draft does not come into force when the snapshot alone is lost") {
    ServerHost host{pairs_tree(), "ib{n} link=infiniband expect=5"};
    host.boot_without();
    host.run("accept --force");
    const auto lose_active_rules = [&] {
        std::remove((host.paths.run + "/snapshot").c_str());
        host.serve();
    };
    host.tree.put(local_rules_path, "# The same.\nib{n} link=infiniband expect=5");
    lose_active_rules();
    CHECK(host.codes_of("verify") == "0 waived");
    SECTION("a valid one") {
        host.tree.put(local_rules_path, "ib{n} link=infiniband");
        lose_active_rules();
        CHECK(host.codes_of("verify") == "0 pending");
    }
    SECTION("one that only adds a broken line") {
        host.tree.put(local_rules_path, "ib{n} link=infiniband expect=5\nx{n} drivr=efa");
        lose_active_rules();
        CHECK(host.run("exec -- true").status == 0);
    }
    host.tree.put(local_rules_path, "ib{n} link=infiniband expect=5");
    CHECK(host.codes_of("apply") == "0 waived");
}

} // namespace rdmaname::test
