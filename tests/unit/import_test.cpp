#include "model/text.h"
#include "renamers/import.h"
#include "rules/syntax.h"
#include "support/catch.h"
#include "support/node.h"

using namespace rdmaname;
using namespace rdmaname::test;

namespace {

const std::string rename_to_a = R"(PROGRAM="rdma_rename %k NAME_FIXED a")";

Imported import_text(const std::string& text) {
    return import_udev_rules("u", text, rules_of(source_file("rules/90-mlx5.rules")));
}

Imported import_sample(const std::string& name) {
    return import_text(source_file("tests/samples/udev/" + name));
}

Names lines_of(const Imported& imported) {
    const Rules rules = rules_of(imported.text);
    REQUIRE(rules.errors.empty());
    Names lines;
    for (const auto& rule : rules.list)
        lines.push_back(rule.str());
    return lines;
}

Names lines_of(const std::string& text) {
    return lines_of(import_text(text));
}

} // namespace

TEST_CASE("One fixed name for a board id becomes a count, and the comment says so") {
    const Imported imported = import_text(
        R"(SUBSYSTEM=="infiniband", ATTR{board_id}=="MT_0000000838", PROGRAM="rdma_rename %k NAME_FIXED mlx5_ib0")");
    const Names counts = lines_of(imported);
    REQUIRE(counts.size() == 2);
    CHECK(counts[0].starts_with("mlx5_ib{pos} dmi."));
    CHECK(counts[1] == "mlx5_ib{n} board_id=mt_0000000838");
    CHECK_THAT(imported.text, mentions("now has {n}"));
    CHECK(imported.findings.empty());
}

TEST_CASE("import says which boards the shipped rules cover, and neither hides those rules nor loses a name") {
    const Imported imported = import_sample("60-board-ids.rules");
    REQUIRE(imported.findings.size() == 3);
    CHECK(gravest(imported.findings) == Severity::warning);
    CHECK_THAT(imported.findings[0].message, mentions("u:2: the shipped rules already give mlx5_an{n} to this board"));

    const Rules own = rules_of(imported.text);
    Card card = on_bus(1);
    card.board_id = "MT_0000000223";
    card.pci_id = "15b3:101c";
    CHECK(own.match(card, {}) == nullptr);
    card.pci_id = "15b3:101b";
    REQUIRE(own.match(card, {}) != nullptr);
    CHECK(own.match(card, {})->name.pattern() == "mlx5_ib{n}");
    card.link = Link::ethernet;
    CHECK(own.match(card, {}) == nullptr);
}

TEST_CASE("Only what the shipped rules would then name is left to them") {
    const auto line = [](const std::string& match, const std::string& name) {
        return "SUBSYSTEM==\"infiniband\", " + match + ", PROGRAM=\"rdma_rename %k NAME_FIXED " + name + "\"\n";
    };
    const std::string board = R"(ATTR{board_id}=="MSF0010110035")";
    CHECK(lines_of(line(R"(ATTR{board_id}=="MSF0010110035|X")", "mlx5_an0")) ==
          Names{"mlx5_an{n} board_id=msf0010110035,x optional"});

    CHECK_THAT(import_text(line(R"(ATTR{board_id}=="MT_0000000223|MSF0000000047")", "mlx5_ib0")).text,
               mentions("the shipped rules already give") && mentions("\nmlx5_ib{n} board_id="));
    CHECK(lines_of(line(board, "front0")) == Names{"front{n} board_id=msf0010110035"});
    CHECK(lines_of(line(board, "mlx5_an1")) == Names{"mlx5_an{n} board_id=msf0010110035 start=1 optional"});

    const Imported before_others = import_text(line(board, "mlx5_an0") + line(R"(DRIVERS=="mlx5_core")", "other"));
    CHECK(lines_of(before_others) == Names{"mlx5_an{n} board_id=msf0010110035 optional", "other driver=mlx5_core"});
    CHECK_THAT(before_others.text, mentions("the shipped rules already give"));

    CHECK_THAT(import_text(line(R"(KERNELS=="0103:00:00.0")", "mlx5_ib2")).text, mentions("on Azure the shipped"));
    CHECK_THAT(import_text(line(R"(KERNELS=="0103:00:00.0")", "mlx5_ib3")).text, !mentions("on Azure the shipped"));
}

TEST_CASE("A count starts at the old name's number, and is not made where that would change a name") {
    const auto by_board = [](const std::string& board, const std::string& name) {
        return "ATTR{board_id}==\"" + board + "\", PROGRAM=\"rdma_rename %k NAME_FIXED " + name + "\"\n";
    };
    CHECK(lines_of(by_board("x", "rail01")) == Names{"rail{n:02} board_id=x start=1"});
    CHECK(lines_of(by_board("x", "mlx5_ib1")) == Names{"mlx5_ib{n} board_id=x start=1"});
    CHECK(lines_of(by_board("x", "fabric")) == Names{"fabric board_id=x"});
    CHECK(lines_of(by_board("x", "r0") + by_board("y", "r1")) == Names{"r0 board_id=x", "r1 board_id=y"});
}

TEST_CASE("Guards, continued lines and iproute2 are followed") {
    const Imported imported = import_sample("10-guards-and-run.rules");
    CHECK(lines_of(imported) ==
          Names{"mlx5_store link=infiniband guid=b8599f0300aa0010", "mlx5_fabric link=infiniband pci=0000:3b:00.1"});
    CHECK(imported.findings.empty());
}

TEST_CASE("The mistakes of a file by address are reported by line, and the rest is translated") {
    const Imported imported = import_sample("70-by-address.rules");
    CHECK(lines_of(imported) ==
          Names{"roce_rail0 pci=0000:19:00.0", "roce_rail0 pci=0000:4c:00.0", "roce_rail3 pci=0000:5d:00.0"});
    REQUIRE(imported.findings.size() == 3);
    CHECK_THAT(imported.findings[0].message,
               mentions("u:5: left out") && mentions("'0000:s9:00.0' is not a PCI address"));
    CHECK_THAT(imported.findings[1].message, mentions("u:7: it has no SUBSYSTEM match"));
    CHECK(imported.findings[2].message == "u:6: the name roce_rail0 is also given by u:4");
}

TEST_CASE("Each match key that we have a condition for is translated") {
    const std::vector<std::pair<std::string, std::string>> cases{
        {R"(ACTION=="add|change" KERNELS=="0000:01:00.0|0000:02:*")", "a pci=0000:01:00.0,0000:02:*"},
        {R"(ACTION!="remove", DEVPATH=="*/0000:01:00.0/infiniband/*")", "a pci=0000:01:00.0"},
        {R"(KERNEL=="mlx5_*")", "a driver=mlx5_core"},
        {R"(SUBSYSTEMS=="pci", DRIVERS=="ice", ATTRS{vendor}=="0x8086")", "a driver=ice pci_id=8086:*"},
        {R"(SUBSYSTEMS=="pci")", "a pci=*:*:*"},
        {R"(ATTR{hca_type}=="MT4123")", "a pci_id=15b3:101b"},
        {R"(ATTR{board_id}!="x")", "a board_id=?* board_id!=x"},
        {R"(ATTR{[dmi/id]product_name}=="Big, Box")", "a dmi.product_name=\"big, box\""},
        {R"(KERNEL=="*")", "a kind=*"},
    };
    for (const auto& [keys, line] : cases)
        CHECK(lines_of(rename_to_a + ", SUBSYSTEM==\"infiniband\", " + keys) == Names{line});
}

TEST_CASE("A rename is found in any of the ways that udev can run it, and PROGRAM wins over RUN") {
    CHECK(lines_of(R"(KERNELS=="0000:01:*", RUN+="/bin/sh -c 'sleep 1; /sbin/rdma d set $kernel name a 2>&1 || true'"
                      KERNELS=="0000:02:*", RUN{program}="/usr/lib/udev/rdma_rename -v %k NAME_FIXED b"
                      KERNELS=="0000:03:*", IMPORT{program}="rdmaname-udev %k NAME_FIXED c")") ==
          Names{"c pci=0000:03:*", "b pci=0000:02:*", "a pci=0000:01:*"});
}

TEST_CASE("A line is reached by every way through the GOTOs before it, and no other") {
    const std::string guard = "DRIVERS==\"ice\", KERNELS==\"0000:01:*\", GOTO=\"end\"\n";
    CHECK(lines_of(guard + rename_to_a + "\nLABEL=\"end\"") == Names{"a driver!=ice", "a driver=ice pci!=0000:01:*"});
    CHECK(lines_of(guard + rename_to_a) == Names{"a kind=*"});
    CHECK(lines_of("DRIVERS==\"ice\", GOTO=\"in\"\nGOTO=\"end\"\nLABEL=\"in\"\n" + rename_to_a + "\nLABEL=\"end\"") ==
          Names{"a driver=ice"});

    std::string blocks;
    for (int block = 0; block < 100; block++)
        blocks += "ENV{X}==\"1\", " + guard + "LABEL=\"end\"\n";
    CHECK(lines_of(blocks + rename_to_a) == Names{"a kind=*"});
}

TEST_CASE("A line that cannot be translated faithfully is named with the reason, and not guessed") {
    const std::vector<std::pair<std::string, std::string>> cases{
        {R"(KERNEL=="mlx5_0", )" + rename_to_a, "depends on the order of discovery"},
        {R"(KERNELS=="0000:3B:00.0", )" + rename_to_a, "the kernel writes 0000:3b:00.0"},
        {R"(KERNELS!="0000:3b:00.0", )" + rename_to_a, "any one parent"},
        {R"(ATTR{node_guid}=="b8599f0300aa0010", )" + rename_to_a, "the kernel writes b859:"},
        {R"(ATTR{ports/1/link_layer}=="infiniband", )" + rename_to_a, "never matches"},
        {R"(ATTR{fw_ver}=="1", )" + rename_to_a, "cannot ask for that"},
        {R"(SUBSYSTEMS=="infiniband", KERNELS=="0000:3b:00.0", )" + rename_to_a, "holds for no parent"},
        {R"(ACTION=="change", )" + rename_to_a, "does not hold when an RDMA device is added"},
        {"TEST==\"/x\", GOTO=\"e\"\n" + rename_to_a + "\nLABEL=\"e\"", "TEST"},
        {"GOTO=\"e\"\n" + rename_to_a + "\nLABEL=\"e\"", "skips it"},
        {rename_to_a + " # why", "no trailing comments"},
        {R"(PROGRAM="rdma_rename %k NAME_PCI")", "NAME_PCI have no form"},
        {R"(PROGRAM="rdma_rename %k name_fixed a")", "is not a policy"},
        {R"(PROGRAM="rdma_rename %k NAME_FIXED a%n")", "computes the name"},
        {R"(PROGRAM="rdma_rename %k NAME_FIXED a/b")", "contains '/'"},
        {R"(RUN+="/bin/rdma dev set mlx5_0 name a")", "not the device of the event"},
        {R"(RUN+="/bin/sh -c 'test -e /x && rdma dev set %k name a'")", "more than one plain rename"},
        {R"(SUBSYSTEM=="infiniband", NAME="a")", "NAME= has no effect"},
        {R"(SUBSYSTEM=="infiniband", RUN+="/opt/name.sh %k")", "cannot be told from here"},
    };
    for (const auto& [text, reason] : cases) {
        INFO(text);
        const Imported imported = import_text(text);
        CHECK(imported.rules == 0);
        REQUIRE(imported.findings.size() == 1);
        CHECK(imported.findings[0].severity == Severity::error);
        CHECK_THAT(imported.findings[0].message, mentions(reason));
        CHECK_THAT(imported.text, mentions(reason));
    }
}

TEST_CASE("A file past the limits is refused") {
    std::string text;
    for (std::size_t line = 0; line <= most_rules; line++)
        text += "A=\"\"\n";
    CHECK_THROWS_AS(import_text(text), SyntaxError);
}

TEST_CASE("What a rule of rdma-core's kind exempts is kept, or the loss is told") {
    const auto with = [](const std::string& match) {
        return import_text(R"(SUBSYSTEM=="infiniband", ACTION=="add", )" + match +
                           R"(PROGRAM="rdma_rename %k NAME_FALLBACK")");
    };
    CHECK(lines_of(with(R"(KERNEL!="hfi1*", )")) == Names{"keep driver=hfi1"});
    CHECK(lines_of(with(R"(KERNEL!="hlib*", KERNEL!="odd*", )")) == Names{"keep driver=habanalabs"});
    CHECK_THAT(with(R"(KERNEL!="odd*", KERNEL!="hfi1*", KERNEL!="rare*", )").findings.at(0).message,
               mentions(R"(exempts devices by KERNEL!="odd*" and KERNEL!="rare*", and)"));
    CHECK(lines_of(with("")).empty());
    CHECK(with("").findings.size() == 1);
}

TEST_CASE("Another command beside a rename is a warning") {
    const Imported imported = import_text(
        R"(SUBSYSTEM=="infiniband", RUN+="/bin/sh -c 'echo 106 >/sys/class/infiniband/a/tc/1/traffic_class'")"
        "\n"
        R"(SUBSYSTEM=="infiniband", KERNELS=="0000:3b:00.0", )" +
        rename_to_a);
    CHECK(lines_of(imported) == Names{"a pci=0000:3b:00.0"});
    CHECK(gravest(imported.findings) == Severity::warning);
}

TEST_CASE("Of the naming rules in Azure's images, import says that the shipped rules replace them") {
    const Imported imported = import_text(
        R"(SUBSYSTEM=="infiniband", ENV{SIZE}=="nd", KERNELS=="0103:00:00.0", PROGRAM="rdma_rename %k NAME_FIXED mlx5_ib2")");
    CHECK(gravest(imported.findings) == Severity::warning);
    CHECK_THAT(imported.findings.at(0).str(), mentions("They replace this file"));
}
