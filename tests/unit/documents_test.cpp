// Rule files that we hand to users: the examples in the manual, and what `init` prints.

#include "lint/lint.h"
#include "model/text.h"
#include "renamers/import.h"
#include "support/catch.h"
#include "support/node.h"
#include "support/server.h"
#include "system/files.h"

#include <regex>

using namespace rdmaname;
using namespace rdmaname::test;

namespace {

std::string complaints_of(const std::string& rules) {
    std::string text;
    for (const auto& finding : lint_rules(rules_of(rules)))
        text += finding.str() + "\n";
    return text;
}

} // namespace

TEST_CASE("Every rule file in the documentation passes check") {
    std::size_t examples = 0;
    for (const auto& page : list_directory(SOURCE_DIR "/docs"))
        for (const auto& block : blocks_of("docs/" + page, "rules")) {
            INFO(page << ":\n" << block);
            CHECK(complaints_of(block).empty());
            examples++;
        }
    CHECK(examples >= 5);
}

TEST_CASE("The manual has none of the words that an admin would need a glossary for") {
    const std::regex code{R"(```[^`]*```|`[^`]*`)"};
    const std::regex retired{R"(\b(inert|twins?|slips?|mends?|lent|withheld|stand-ins?|rivals?|cards?)\b)"};
    Names pages = mapped(list_directory(SOURCE_DIR "/docs"), [](const std::string& page) { return "docs/" + page; });
    append(pages, Names{"README.md", "CHANGELOG.md"});
    for (const auto& page : pages) {
        const std::string prose = lower(std::regex_replace(source_file(page), code, ""));
        std::smatch found;
        std::regex_search(prose, found, retired);
        INFO(page);
        CHECK(found.str().empty());
    }
}

TEST_CASE("The example of a rule file has no rule until its lines are switched on, and then passes check") {
    const std::string example = source_file("examples/50-site.rules");
    CHECK(rules_of(example).list.empty());
    std::string switched_on;
    for (const auto line : split(example, '\n'))
        if (line.size() > 1 && line[0] == '#' && line[1] != ' ') {
            INFO(line);
            CHECK(complaints_of(std::string{line.substr(1)}).empty());
            switched_on += std::string{line.substr(1)} + "\n";
        }
    CHECK(rules_of(switched_on).list.size() >= 5);
}

TEST_CASE("The recipes give the names that they promise") {
    const Names recipes = blocks_of("docs/recipes.md", "rules");
    SECTION("GPU servers") {
        Node node{recipes.at(1)};
        Server::sample("dgx-a100").boot(node);
        CHECK(join(node.names(), " ") ==
              "mlx5_ib0 mlx5_ib1 mlx5_ib2 mlx5_ib3 mlx5_front0 mlx5_front1 mlx5_ib4 mlx5_ib5 "
              "mlx5_ib6 mlx5_ib7 mlx5_front2 mlx5_front3");
    }
    SECTION("No GPUs, and a card absent") {
        for (const std::size_t recipe : {2U, 3U}) {
            Node node{recipes.at(recipe)};
            node.host.machine.dmi = {{"product_name", "PowerEdge C6620"}};
            node.boot({on_bus(0x98)});
            CHECK(node.names() == Names{recipe == 2 ? "mlx5_ib1" : "mlx5_ib0"});
            CHECK(node.verdict() == Names{"error missing"});
        }
    }
    SECTION("RoCE") {
        Node node{recipes.at(4)};
        Server::sample("oci-h100").boot(node);
        CHECK_THAT(join(node.names(), " "), mentions("mlx5_roce0_0 mlx5_roce0_1 mlx5_front0 mlx5_roce1_0"));
    }
    SECTION("SR-IOV") {
        Node node{recipes.at(5)};
        node.plug({on_bus(2), vf_of(on_bus(2), 7), on_bus(1)});
        CHECK(node.names() == Names{"mlx5_pf0", "mlx5_pf1", "mlx5_pf1v07"});
    }
}

TEST_CASE("The rules for one image name a server's adapters, and leave Azure's to the shipped rules") {
    const std::string site = blocks_of("docs/vm-life.md", "rules").at(0);
    const std::string shipped = source_file("rules/90-mlx5.rules");
    const auto names_on = [](const std::string& machine, const std::string& rules) {
        Node node{rules};
        Server server = Server::sample(machine);
        node.host.machine.dmi = {{"chassis_asset_tag", server.host["asset"]}};
        server.boot(node);
        CHECK(node.verdict().empty());
        return node.names();
    };
    CHECK(names_on("onprem-cx6", site + shipped) == Names{"mlx5_ib0", "mlx5_eth0", "mlx5_eth1"});
    CHECK(names_on("azure-hbv2-2021", site + shipped) == names_on("azure-hbv2-2021", shipped));
}

TEST_CASE("The guide to moving shows what import prints") {
    const Rules shipped = rules_of(source_file("rules/90-mlx5.rules"));
    CHECK(import_udev_rules("70-rdma.rules", blocks_of("docs/migration.md", "udev").at(0), shipped).text ==
          blocks_of("docs/migration.md", "rules").at(0));
}

TEST_CASE("init pins the names that are in force, gaps included, and offers names for the rest") {
    Card opa = on_bus(8);
    opa.driver = "hfi1";
    Node node{"mlx5_ib{pos} pci=05:00.0,01:00.0,02:00.0,03:00.0\nmlx5_an{n} link=ethernet optional"};
    const std::vector cards{on_bus(1),    on_bus(3), on_bus(5),        on_bus(6),          on_bus(7, 1),
                            on_bus(7, 2), opa,       an("09:00.0", 9), vf_of(on_bus(1), 0)};
    node.plug(cards);
    node.host.machine.dmi = {{"product_name", "Big Box"}};
    const std::string text = node.init().text;
    INFO(text);
    CHECK(complaints_of(text).empty());
    CHECK_THAT(
        text,
        mentions("\nmlx5_ib{pos} pci=0000:05:00.0,0000:01:00.0 driver=mlx5_core kind=physical expect=2 fabric\n"));
    CHECK_THAT(text, mentions("dmi.product_name=\"Big Box\""));

    Node fresh{text};
    fresh.plug(cards);
    fresh.serve();
    CHECK(fresh.names() ==
          Names{"mlx5_ib1", "mlx5_ib3", "mlx5_ib0", "mlx5_ib4", "mlx5_4", "mlx5_5", "mlx5_6", "mlx5_an0", "mlx5_8"});
    CHECK(fresh.verdict().empty());
    fresh.reboot();
    fresh.record = {};
    fresh.plug(on_bus(1));
    CHECK(contains(fresh.verdict(), "error missing"));
}
