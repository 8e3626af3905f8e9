// Whole verbs after an admin's mistakes, with the shipped rules.
#include "model/text.h"
#include "store/json.h"
#include "support/catch.h"
#include "support/server_host.h"

#include <filesystem>
#include <map>

namespace rdmaname::test {
namespace {

constexpr const char* board_line = "mlx5_ib{n} board_id=MT_0000000970";
constexpr const char* board_typo = "mlx5_ib{n} board_id=MT_000000970";
const Names two_names{"mlx5_ib0", "mlx5_ib1"};

Card unknown_board(unsigned bus) {
    Card card = on_bus(bus);
    card.board_id = "MT_0000000970";
    return card;
}

// Two cards that the shipped rules do not know.
struct AdminsHost : ServerHost {
    AdminsHost() : ServerHost{"", ""} {}

    void save(const std::string& rules) const { tree.put(local_rules_path, rules); }
    void boot_with(const std::string& rules) {
        save(rules);
        boot(cards);
    }

    std::vector<Card> cards{unknown_board(0x20), unknown_board(0x10)};
};

} // namespace

TEST_CASE_METHOD(AdminsHost, "Seven missing cards share one hint, and the first line names each card once") {
    cards.clear();
    for (unsigned bus = 0x10; bus <= 0x80; bus += 0x10)
        cards.push_back(unknown_board(bus));
    boot_with(board_line);
    boot({cards.front()});
    const std::string text = run("verify").out;
    CHECK(text.starts_with("error: mlx5_ib1 (0000:20:00.0) is missing (and 6 more: mlx5_ib2, mlx5_ib3, mlx5_ib4, "
                           "mlx5_ib5, ...); 1 device, 1 named by rules; missing\n"));
    CHECK_THAT(text, mentions("mlx5_ib7 (0000:80:00.0) is missing\n  To find the cause"));
    CHECK(text.find("To find the cause") == text.rfind("To find the cause"));
}

TEST_CASE_METHOD(AdminsHost, "A board id is shown in the case in which it is written, and stored in lower case") {
    boot_with(board_line);
    CHECK_THAT(run("init").out, !mentions("mt_0"));
    save(board_typo);
    CHECK_THAT(run("plan -v").out, mentions("board_id=MT_000000970") && !mentions("mt_0") && !mentions("msf0"));
    save("rail{n} board_id=MT_000000970");
    CHECK_THAT(run("plan").out, mentions("it has board_id=MT_000000970"));

    const Rules rules = rules_of("a{n} board_id=MT_1 dmi.product_name=Box pci=3B:00.0");
    CHECK(rules.list.at(0).as_written() == "a{n} board_id=MT_1 dmi.product_name=Box pci=0000:3b:00.0");
    CHECK(rules.list.at(0).conditions_str() == "board_id=mt_1 dmi.product_name=box pci=0000:3b:00.0");
    CHECK(rules.hash() == rules_of("a{n} board_id=mt_1 dmi.product_name=box pci=3b:00.0").hash());
}

TEST_CASE_METHOD(AdminsHost, "For a replacement that a shipped rule does not match, the hint gives a rule that works") {
    cards = {ib("0000:10:00.0", 1), ib("0000:20:00.0", 2)};
    boot(cards);
    REQUIRE(kernel.names() == two_names);
    const std::size_t replaced = GENERATE(0U, 1U);
    cards[replaced].guid = Guid{9};
    cards[replaced].board_id = "MT_0000000838";
    cards[replaced].pci_id = "15b3:101e";
    boot(cards);

    const std::string text = run("verify").out;
    REQUIRE_THAT(text, mentions("add the rule '") && mentions("board_id=MT_0000000010,MT_0000000223") &&
                           !mentions("Correct"));
    save(std::string{split(std::string_view{text}.substr(text.find("add the rule '")), '\'').at(1)});
    CHECK(run("apply").status == 0);
    CHECK(kernel.names() == two_names);
    CHECK(codes_of("verify --strict") == "0");
}

TEST_CASE_METHOD(AdminsHost, "A typo costs no name, and is told until it is mended") {
    boot_with(std::string{board_line} + " expect=2 fabric");
    save(std::string{board_typo} + " expect=2 fabric");
    CHECK(codes_of("plan --strict") == "1 missing names-none");
    CHECK_THAT(run("plan").out,
               mentions("NEXT_BOOT") && mentions("The boot after an apply would take the name from 2"));

    for (unsigned again = 0; again < 2; again++) {
        boot(cards);
        CHECK(kernel.names() == two_names);
        CHECK(codes_of("verify --fabric") == "0 names-none");
        CHECK(codes_of("accept --strict") == "1 names-none");
        CHECK(ports_of() == "mlx5_ib0:1,mlx5_ib1:1");
    }
    CHECK_THAT(run("verify").out, mentions("no rule matches mlx5_ib0 and mlx5_ib1") && mentions("50-local.rules"));
    CHECK(codes_of("plan") == "0 loses-name missing near-miss");

    SECTION("an absent card is still missed, and a lost /run changes nothing") {
        boot({cards[0]});
        CHECK(kernel.names() == Names{"mlx5_ib1"});
        CHECK(codes_of("verify") == "1 missing names-none");
        boot(cards);
        std::filesystem::remove(paths.run + "/snapshot");
        serve();
        CHECK(codes_of("verify") == "0 names-none");
    }
    SECTION("by apply") {
        save(board_line);
        CHECK(codes_of("verify") == "0 names-none pending");
        CHECK(codes_of("apply --strict") == "0");
        CHECK(codes_of("verify --strict") == "0");
    }
    SECTION("by a reboot") {
        boot_with(board_line);
        CHECK(codes_of("verify --strict") == "0");
    }
    SECTION("or until it is applied, and the boot that takes the names says so") {
        save(board_typo);
        CHECK(codes_of("apply") == "0 names-none");
        boot(cards);
        CHECK(codes_of("verify") == "0 name-changed");
    }
}

TEST_CASE_METHOD(AdminsHost, "A rule that gives a kept name to another card wins, and both changes are told") {
    boot_with("mlx5_front pci=10:00.0 expect=1\nmlx5_back{n} pci=20:00.0");
    boot_with("mlx5_front pci=20:00.0 expect=1\nmlx5_back{n} pci=20:00.0");
    CHECK(kernel.names() == Names{"mlx5_1", "mlx5_front"});
    CHECK_THAT(run("verify").out, mentions("mlx5_1 (0000:10:00.0) was mlx5_front") &&
                                      mentions("mlx5_front (0000:20:00.0) was mlx5_back0"));
}

TEST_CASE_METHOD(AdminsHost, "A line that follows its card to another slot, or to another model, is no typo") {
    boot_with("mlx5_front pci=10:00.0 expect=1\n" + std::string{board_line} + " expect=1");
    cards[1].pci->bus = 0x30;
    cards[0].board_id = "MT_0000000838";
    boot_with("mlx5_front pci=30:00.0 expect=1\nmlx5_ib{n} board_id=MT_0000000838 expect=1");
    CHECK(kernel.names() == Names{"mlx5_ib0", "mlx5_front"});
    CHECK(codes_of("verify --strict") == "0");
}

TEST_CASE_METHOD(AdminsHost, "Any name that differs from the last boot's without apply is a warning") {
    const std::map<std::string, std::string> edits{{"mlx5_rail{n} board_id=MT_0000000970", "mlx5_rail0"},
                                                   {"mlx5_ib{n} board_id=MT_0000000970 start=1", "mlx5_ib1"},
                                                   {std::string{board_typo} + "\nmlx5_rest{n} kind=*", "mlx5_rest0"}};
    for (const auto& [rules, name] : edits) {
        INFO(rules);
        forget_record();
        boot_with(board_line);
        boot_with(rules);
        CHECK_THAT(run("verify").out, mentions(name + " (0000:10:00.0) was mlx5_ib0 in the last boot"));
        CHECK(codes_of("verify --strict") == "1 name-changed");
        CHECK(codes_of("accept --strict") == "0");
        CHECK(codes_of("history --strict") == "1 name-changed");
    }
    boot_with(board_line);
    CHECK(codes_of("verify") == "0 name-changed");
    CHECK(codes_of("apply") == "0");
    CHECK(codes_of("verify --strict") == "0");
}

TEST_CASE_METHOD(AdminsHost, "plan tells of a line that one slip, or its file's name, keeps from its cards") {
    boot_with("");
    const std::map<std::string, std::string> lines{{board_typo, "1 near-miss"},
                                                   {"mlx5_ib{n} driver=mlx5_cor", "1 near-miss"},
                                                   {"mlx5_ib{n} board_id=TM_*", "1 near-miss"},
                                                   {"mlx5_ib{n} board_id=MT_0000000971", "0"},
                                                   {"mlx5_ib{n} board_id=MT_00000008*", "0"},
                                                   {"mlx5_ib{n} driver=mlx4_core", "0"},
                                                   {"mlx5_ib{n} driver=mlx5_cor link=ethernet", "0"},
                                                   {std::string{board_typo} + "\n" + board_line, "0"}};
    for (const auto& [rules, codes] : lines) {
        INFO(rules);
        save(rules);
        CHECK(codes_of("plan --strict") == codes);
    }
    save(board_typo);
    CHECK_THAT(run("plan").out, mentions("Did you mean board_id=MT_0000000970?"));

    cards = {on_bus(0x10)};
    boot_with("");
    tree.put("/etc/rdmaname/rules.d/site.rules", "mlx5_rail{n} link=infiniband");
    CHECK(codes_of("plan --strict") == "1 shadowed");
    CHECK_THAT(run("apply").out, mentions("site.rules:1 fits mlx5_ib0") && mentions("as in 50-site.rules"));
}

TEST_CASE_METHOD(AdminsHost,
                 "plan tells of a count in the place of Azure's positions, and of a device that loses its line") {
    tree.put("/sys/class/dmi/id/chassis_asset_tag", azure_tag);
    cards = {ib("0101:00:00.0", 1), ib("0102:00:00.0", 2)};
    boot_with("");
    save("mlx5_ib{n} board_id=MT_0000000223");
    CHECK(codes_of("plan --strict") == "1 may-shift");

    tree.put("/sys/class/dmi/id/chassis_asset_tag", "");
    cards = {unknown_board(0x10), unknown_board(0x20)};
    forget_record();
    boot_with("mlx5_ib{n} pci=10:00.0,20:00.0");
    save("mlx5_ib{n} pci=10:00.0,21:00.0");
    CHECK(codes_of("plan --strict") == "1 loses-name");
    save("");
    CHECK_THAT(run("plan").out, mentions("no rule matches mlx5_ib0 and mlx5_ib1 any more"));
}

TEST_CASE_METHOD(AdminsHost, "plan says where a boot would differ from apply, and only there") {
    cards = {on_bus(0x10)};
    boot_with("");
    CHECK_THAT(run("plan").out, !mentions("NEXT_BOOT") && mentions("No name would change.\n"));
    tree.put(shipped_path, "mlx5_new{n} link=infiniband");
    CHECK_THAT(run("plan").out, mentions("mlx5_ib0  mlx5_new0  mlx5_ib0 "));
    CHECK_THAT(run("plan --json").out, mentions(R"("next_boot": "mlx5_ib0")"));
}

TEST_CASE_METHOD(AdminsHost, "plan knows the devices whose libraries need the kernel's names, and Ethernet rails") {
    cards[0].driver = "habanalabs";
    boot_with("");
    save("mlx5_x{n} kind=physical");
    CHECK(codes_of("plan") == "0 name-prefix");

    ServerHost roce{"0000:00:01.0/0000:12:00.0 0200 15b3:101d 0 link=eth\n0000:00:01.0/0000:18:00.0 0302 10de:2330 0\n",
                    gpu_rule};
    roce.boot_without();
    CHECK_THAT(roce.run("verify").out,
               mentions("the adapters here are Ethernet, and mlx5_ib{gpu} needs link=infiniband"));
}

TEST_CASE_METHOD(AdminsHost, "A file that is not read is named, unless it was set aside") {
    boot_with(board_line);
    for (const char* name : {".50-site.rules.swp", "50-site.rules~", "50-site.rules.bak", "50-site.rules.dpkg-old",
                             "50-site.rules.rpmnew", "50-site.rules.20261229"})
        tree.put(std::string{"/etc/rdmaname/rules.d/"} + name, "");
    CHECK(codes_of("check --strict") == "0");

    for (const std::string path : {"/etc/rdmaname/rules.d/50-site.rule", "/etc/rdmaname/rules.d/50-site.conf",
                                   "/run/rdmaname/rules.d/50-site.rules.txt", "/etc/rdmaname/50-site.rules"}) {
        tree.put(path, board_line);
        for (const std::string verb : {"check", "plan", "apply"}) {
            INFO(path << " " << verb);
            CHECK(codes_of(verb + " --strict") == "1 not-read");
        }
        CHECK_THAT(run("status").out, mentions(path + " is not read"));
        CHECK(run("status --strict").status == 0);
        std::filesystem::remove(tree.root + path);
    }
    tree.put("/tmp/50-site.rule", board_line);
    tree.put("/tmp/source", board_line);
    CHECK(codes_of("plan --rules " + tree.root + "/tmp/50-site.rule") == "0 not-read");
    CHECK(codes_of("check --strict " + tree.root + "/tmp/source") == "0");
}

TEST_CASE_METHOD(AdminsHost, "plan and apply name the settings that a rename breaks") {
    boot_with("");
    save(board_line);
    tree.put("/etc/nccl.conf", "NCCL_IB_HCA=mlx5\nNCCL_SOCKET_IFNAME=mlx5_0\n");
    CHECK(codes_of("plan --strict") == "0");

    tree.put("/etc/profile.d/hpc.sh", "export UCX_NET_DEVICES=mlx5_1:1\n");
    tree.put("/etc/nhc/nhc.conf", "# * || check_hw_ib 200 mlx5_1:1\n * || check_hw_ib 200 mlx5_0:1\n");
    for (const std::string verb : {"plan", "apply"})
        CHECK_THAT(run(verb).out, mentions("/etc/profile.d/hpc.sh:1: UCX_NET_DEVICES names mlx5_1 (to be mlx5_ib0)") &&
                                      mentions("/etc/nhc/nhc.conf:2 names mlx5_0 (to be mlx5_ib1)") &&
                                      !mentions("nhc.conf:1"));
    CHECK(codes_of("plan --strict") == "0");
}

TEST_CASE_METHOD(AdminsHost, "An error in a rule file drains no node that has its recorded cards") {
    boot_with(board_line);
    save("mlx5_ib{n} drivr=mlx5_core");
    CHECK(codes_of("verify") == "1 rules");
    CHECK(codes_of("verify --fabric --in-force") == "0 rules");
    boot(cards);
    CHECK(kernel.names() == two_names);
    CHECK(codes_of("verify --fabric --in-force") == "0 rules");
    CHECK(codes_of("verify") == "1 rules");
    CHECK(codes_of("wait --timeout 0") == "0 rules");
    CHECK_THAT(ports_of(), mentions("mlx5_ib0:1,mlx5_ib1:1") && mentions("drivr"));

    SECTION("but a recorded card is absent") {
        boot({cards[0]});
    }
    SECTION("but there is no record") {
        forget_record();
        boot(cards);
    }
    CHECK(run("verify --fabric --in-force").status == 1);
    CHECK(run("wait --timeout 0").status == 1);
    CHECK(run("exec -- true").status == 125);
}

TEST_CASE_METHOD(AdminsHost, "plan takes several machines") {
    boot_with(std::string{board_line} + " expect=2");
    tree.put("/whole.json", run("list --json").out);
    boot({cards[0]});
    tree.put("/short.json", run("list --json").out);
    const std::string both =
        "plan --strict --machine " + tree.root + "/short.json --machine " + tree.root + "/whole.json";
    CHECK(codes_of(both) == "1 missing");
    CHECK(parse_json(run(both + " --json").out).at("machines").size() == 2);
    CHECK_THAT(run(both).out, mentions("short.json:\n") && mentions("whole.json:\n"));
    CHECK_THAT(run("verify").out, mentions("'rdmaname accept --force'"));
}

TEST_CASE_METHOD(AdminsHost, "The hint for an absent card says which form of accept is for what") {
    boot_with(board_line);
    boot({cards[0]});
    CHECK_THAT(run("verify").out, mentions("for good") && mentions("'rdmaname accept'") && mentions("will be back") &&
                                      mentions("'rdmaname accept --force'"));
}

} // namespace rdmaname::test
