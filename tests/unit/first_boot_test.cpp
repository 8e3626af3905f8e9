// What is known to be wrong with no record: expect, its waivers, and how it is told.
#include "engine/apply.h"
#include "engine/audit.h"
#include "model/text.h"
#include "report/verdict_report.h"
#include "rivals/udev/import.h"
#include "rules/lint/lint.h"
#include "support/catch.h"
#include "support/model_kernel.h"
#include "support/node.h"
#include "verdict/names.h"

namespace rdmaname::test {
namespace {

std::vector<Card> azure_cards(const std::string& domains) {
    std::vector<Card> cards;
    for (const char domain : domains)
        cards.push_back(ib(std::string{"010"} + domain + ":00:00.0", static_cast<std::uint64_t>(domain)));
    return cards;
}

Node azure_node(const std::string& site_rules = "") {
    Node node{site_rules + "\n" + source_file("rules/90-mlx5.rules")};
    node.host.machine.dmi[azure_dmi_field] = azure_tag;
    return node;
}

std::string told(const Node& node) {
    std::vector<std::string> lines;
    for (const auto& finding : node.findings())
        lines.push_back(finding.str());
    return join(lines, "\n");
}

std::string rule_error(const std::string& line) {
    return rules_of(line).errors.at(0).str();
}

} // namespace

TEST_CASE("Azure's sizes settle in the quiet period, and any absent card of four or eight is named") {
    for (const std::string size : {"", "1", "12", "1234", "12345678"}) {
        Node node = azure_node();
        node.plug(azure_cards(size));
        node.serve();
        CHECK(node.verdict().empty());
        for (std::size_t absent = 0; size.size() >= 4 && absent < size.size(); absent++) {
            node = azure_node();
            node.boot(azure_cards(std::string{size}.erase(absent, 1)));
            CHECK(node.verdict() == Names{"error missing"});
            CHECK(told(node).starts_with("mlx5_ib" + std::to_string(absent) + " (010" + size[absent] +
                                         ":00:00.0) is missing."));
        }
    }
}

TEST_CASE("an earlier line neither makes a hole in Azure's cards nor hides one") {
    Node node = azure_node("first pci=0101:00:00.0");
    node.boot(azure_cards("1234"));
    CHECK(node.verdict().empty());

    node = azure_node("rail{n} link=infiniband");
    node.boot(azure_cards("134"));
    CHECK(told(node).starts_with("the adapter at 0102:00:00.0 is missing"));
    CHECK(node.record.entries.empty());

    node = azure_node(
        import_udev_rules("x", source_file("tests/samples/udev/60-board-ids.rules"), azure_node().rules).text);
    node.boot(azure_cards("134"));
    CHECK(node.names() == Names{"mlx5_ib0", "mlx5_ib2", "mlx5_ib3"});
    CHECK(told(node).starts_with("mlx5_ib1 (0102:00:00.0) is missing"));
}

TEST_CASE("a list in expect takes only its own numbers") {
    for (unsigned count = 0; count <= 5; count++) {
        Node node{"ib{n} link=infiniband expect=4,0,1"};
        node.boot(azure_cards(std::string{"12345"}.substr(0, count)));
        CHECK(node.verdict().empty() == (count <= 1 || count == 4));
        CHECK(told(node).starts_with("2 devices for ib{n} are missing") == (count == 2));
        CHECK(told(node).starts_with("there are too many") == (count == 5));
    }
}

TEST_CASE("a mistyped address is told from an absent card") {
    Node node{"ib{pos} pci=10:00.0,21:00.0 expect=2"};
    node.boot({on_bus(0x10), on_bus(0x20)});
    CHECK_THAT(told(node), mentions("does not list the adapter at 0000:20:00.0. If 0000:21:00.0 is mistyped"));
    node.boot({on_bus(0x10)});
    CHECK_THAT(told(node), mentions("ib1 (0000:21:00.0) is missing") && !mentions("mistyped"));
}

TEST_CASE("accept --force waives one lack, moves no name, and ends when the card is back") {
    for (const char* line : {"ib{n} link=infiniband expect=4",
                             "ib{pos} pci=0101:00:00.0,0102:00:00.0,0103:00:00.0,0104:00:00.0 expect=4"}) {
        Node node{line};
        node.boot(azure_cards("1234"));
        node.boot(azure_cards("134"));
        CHECK_THAT(told(node), mentions("ib1 (0102:00:00.0) is missing") && mentions("'rdmaname accept --force'"));
        node.accept(Acceptance::waive);
        node.reboot();
        node.plug(azure_cards("431"));
        CHECK(node.names() == Names{"ib0", "ib2", "ib3"});
        CHECK(node.verdict() == Names{"warning waived"});
        node.boot(azure_cards("13"));
        CHECK(contains(node.verdict(), "error missing"));
        node.boot(azure_cards("134"));
        CHECK(node.verdict() == Names{"warning waived"});
        node.boot(azure_cards("1234"));
        CHECK(node.verdict().empty());
        node.boot(azure_cards("134"));
        CHECK_THAT(told(node), mentions("accept --force") && !mentions("has waived"));
    }
}

TEST_CASE("the gap of an accepted loss is not to be renumbered away") {
    Node node{"ib{n} link=infiniband"};
    node.boot(azure_cards("123"));
    node.boot(azure_cards("13"));
    node.accept();
    CHECK_THAT(told(node), mentions("has left a gap") && !mentions("--renumber"));
}

TEST_CASE("cpus= makes a line inert on another machine, and numa= picks devices") {
    Node node{"big{n} cpus=120 link=infiniband expect=8\nnear{n} numa=1,3\nfar{n} numa=\"\""};
    node.host.machine.cpus = 96;
    auto cards = azure_cards("123");
    cards[0].numa_node = 0;
    cards[1].numa_node = 3;
    node.boot(cards);
    CHECK(node.names() == Names{"mlx5_0", "near0", "far0"});
    CHECK(node.verdict().empty());
    node.host.machine.cpus = 120;
    node.record = {};
    node.boot(cards);
    CHECK(node.verdict() == Names{"error missing"});
}

TEST_CASE("mistakes in the new words, and a value with a blank, are explained") {
    CHECK_THAT(rule_error("a dmi.product_name=PowerEdge XE9680"),
               mentions("quote the value: dmi.product_name=\"PowerEdge XE9680\""));
    CHECK_THAT(rule_error("a dmi.product_name=X fabrc"), mentions("Did you mean 'fabric'?"));
    CHECK_THAT(rule_error("a{nth} kind=*"), mentions("without {gpu}"));
    CHECK_THAT(rule_error("a{gpu}{n} kind=*"), mentions("another placeholder"));
    CHECK_THAT(rule_error("a{gpu} kind=* per_gpu=4"), mentions("Add {nth}"));
    CHECK_THAT(rule_error("a{gpu} kind=* gpus=0"), mentions("from 1 to"));
    CHECK_THAT(rule_error("a{n} kind=* gpus=8"), mentions("has no effect"));
    CHECK_THAT(rule_error("a{n} kind=* expect=4,4"), mentions("twice"));
    CHECK_THAT(rule_error("a{n} numa=-1"), mentions("'-1' is not a number"));
    const std::string line = "a{gpu}_{nth} numa=0 cpus=96 expect=0,8 per_gpu=2 gpus=3,6 fabric altname";
    CHECK(rules_of(line).lines.at(0).str() == line);
}

TEST_CASE("check sees no fault in lines for unlike machines, or after a {gpu} line") {
    const auto lint = [](const std::string& text) { return lint_rules(rules_of(text)).size(); };
    const std::string first =
        "mlx5_r{pos} pci=10:00.0 dmi.product_name=SYS-821GE*\nmlx5_r{pos} pci=20:00.0 dmi.product_name=";
    CHECK(lint(first + "PowerEdge*") == 0);
    CHECK(lint(first + "SYS-8*") == 1);
    CHECK(lint("mlx5_r0 pci=10:00.0 cpus=96\nmlx5_r0 pci=20:00.0 cpus=120") == 0);
    CHECK(lint("mlx5_r{gpu} link=infiniband\nmlx5_s{n} link=infiniband") == 0);
}

TEST_CASE("apply tells of a line that no longer names anything, and of rules that change no name") {
    ModelHost host;
    const auto apply = [&](const std::string& text) {
        host.tree.put(local_rules_path, text);
        return apply_rules(Lock{host.paths}, host.paths, host.kernel);
    };
    host.tree.put("/sys/class/dmi/id/product_name", "XE9680");
    host.boot({on_bus(1), on_bus(2)});
    CHECK(apply("rail{n} dmi.product_name=XE9680").findings.empty());
    CHECK(apply("rail{n} dmi.product_name=XE9680 fabric").rules_changed);
    CHECK_FALSE(apply("# A comment.\nrail{n} dmi.product_name=XE9680 fabric").rules_changed);
    CHECK_THAT(apply("rail{n} dmi.product_name=XE9860").findings.at(0).message,
               mentions("rail{n} named 2 devices and now names none") && mentions("here it is 'XE9680'"));
}

TEST_CASE("the summary leads with the fault") {
    ModelHost host;
    const auto summary = [&](const std::string& rules) {
        host.tree.put(local_rules_path, rules);
        host.reboot({on_bus(1)});
        const PlanContext context = host.serve();
        return Verdict{context, audit(host.paths, host.kernel, context)}.summary();
    };
    CHECK(
        summary("ib{pos} pci=1:00.0,2:00.0,3:00.0 expect=3") ==
        "error: ib1 (0000:02:00.0) is missing (and 1 more); 1 device, 1 named by rules; unsettled, missing (ib1, ib2)");
    CHECK(summary("ib{n} kind=* fabrc").starts_with("error: a rule file has an error: "));
}

} // namespace rdmaname::test
