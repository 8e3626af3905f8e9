#include "report/history_report.h"
#include "report/plan_report.h"
#include "report/terminal.h"
#include "report/verdict_report.h"
#include "support/catch.h"
#include "support/node.h"
#include "verdict/verdict.h"

using namespace rdmaname;
using namespace rdmaname::test;

namespace {

KnownDevice named(const std::string& name, const Card& card) {
    KnownDevice device{{}, name};
    device.card.pci = card.pci;
    device.card.guid = card.guid;
    return device;
}

Boot boot_with(std::vector<KnownDevice> devices) {
    Boot boot;
    boot.id = "8c1d+2150";
    boot.time = "2026-01-31T08:00:00Z";
    boot.settled_after = Time{7150};
    boot.seen.devices = std::move(devices);
    return boot;
}

} // namespace

TEST_CASE("The verdict is one line, with errors first and at most four devices a code") {
    Node node{"ib{n} link=infiniband"};
    node.boot({on_bus(1), an("09:00.0", 9)});
    Inspection context;
    context.plan = node.look();
    CHECK(Verdict{context, {}}.summary() == "ok: 2 devices, 1 named by rules");

    context.plan.state.repairs = 1;
    Findings findings{{Code::order, Severity::warning, "", "out of order", "Renumber."}};
    CHECK(Verdict{context, findings}.word() == "warning");
    for (const char* name : {"a", "b", "c", "d", "e", "f"})
        findings.push_back({Code::missing, Severity::error, name, "gone", ""});
    const Verdict verdict{context, findings};
    CHECK(verdict.summary() == "error: gone (and 5 more: b, c, d, e, ...); 2 devices, 1 named by rules, 1 repair in "
                               "this boot; missing, order");
    CHECK_THAT(format_findings(verdict.findings), mentions(" order: out of order\n  Renumber.\n"));
    CHECK_THAT(format_json(verdict_json(verdict)), mentions(R"("verdict": "error")") && mentions(R"("settled": true)"));
}

TEST_CASE("With no devices the verdict names the likeliest cause") {
    Inspection context;
    context.host.deviceless = {{on_bus(1).pci.value(), "15b3:101c", "mlx5_core", true, false}};
    context.host.drivers.absent_modules = {{context.host.deviceless.front().pci, "mlx5_ib"}};
    CHECK_THAT((Verdict{context, {}}.summary()), mentions("since mlx5_ib is not loaded"));
}

TEST_CASE("The history says what changed from boot to boot") {
    const Boot first = boot_with({named("ib0", on_bus(1)), named("ib1", on_bus(2)), named("ib2", on_bus(3)),
                                  named("ib3", on_bus(4)), named("ib4", on_bus(5))});
    const Boot second = boot_with({named("ib0", on_bus(1)), named("ib1", on_bus(2, 7)), named("mgmt", on_bus(3)),
                                   named("ib3", on_bus(8, 0x104)), named("ib5", on_bus(9))});
    const std::string text = history_text({first, second, second}, {});
    CHECK_THAT(text, mentions("2026-01-31T08:00:00Z  boot 8c1d  5 devices, final after 7.1 s"));
    CHECK_THAT(text, mentions("  ib0   0000:01:00.0  0000:0000:0000:0101  -\n"
                              "  ib1   0000:02:00.0  0000:0000:0000:0007  new GUID\n"
                              "  mgmt  0000:03:00.0  0000:0000:0000:0103  was ib2\n"
                              "  ib3   0000:08:00.0  0000:0000:0000:0104  new address\n"
                              "  ib5   0000:09:00.0  0000:0000:0000:0109  new\n"
                              "  ib4   0000:05:00.0  0000:0000:0000:0105  absent\n"));
    CHECK_THAT(text, mentions("  The same names on the same adapters.\n\n3 boots, 5 names"));
    CHECK_THAT(history_json({first}, {}), mentions(R"("settled_after_ms": 7150)"));
}

TEST_CASE("The history shows events and findings, and passes no control code on") {
    Boot boot = boot_with({named("a\ab", on_bus(1))});
    boot.events = {{1, "08:10", Code::repaired, "ib0", "put\a it back"}};
    boot.findings = {{Code::missing, Severity::error, "ib1", "ib1\a is missing", ""}};
    const std::string text = history_text({boot}, {});
    CHECK_THAT(text, mentions("08:10  repaired: put") && mentions("error missing: ib1") && !mentions("\a"));
}

TEST_CASE("plan -v says of each device which lines it fails, and why it has its name") {
    Node node{"mgmt pci=01:00.0\nkeep pci=02:00.0\nib{n} link=infiniband start=4"};
    for (const Card& card : {on_bus(1), on_bus(2), on_bus(3), an("04:00.0", 4)})
        node.appear(card);
    const Plan plan = node.look(Mode::apply);
    PlanReport report = report_plan(plan, {}, {}, PlanReport::Stage::proposed);
    explain_plan(report, plan, node.rules, {});

    CHECK(report.devices.at(0).reasons == Names{"/etc/test.rules:1 matches", "mgmt follows from the rule alone"});
    CHECK_THAT(report.devices.at(1).reasons.back(), mentions("'keep'"));
    CHECK_THAT(report.devices.at(2).reasons.back(), mentions("ib4 is number 4 of ib{n}"));
    CHECK(report.devices.at(3).reasons.at(2) == "/etc/test.rules:3 needs link=infiniband, and here it is 'ethernet'");
    CHECK_THAT(report.devices.at(3).reasons.back(), mentions("no rule matches"));
    CHECK_THAT(plan_text(report), mentions("2 devices would be renamed."));
    CHECK(plan_json(report).at("changed").get<bool>());
    CHECK_FALSE(plan_json(report_plan(plan, {}, {}, PlanReport::Stage::refused)).at("changed").get<bool>());
}

TEST_CASE("plan -v explains the first hundred lines that fail, and the one that matches") {
    std::string text;
    for (unsigned line = 0; line < 500; line++)
        text += "a{n} board_id=other" + std::to_string(line) + "\n";
    Node node{text + "ib{n} link=infiniband"};
    node.appear(on_bus(1));
    const Plan plan = node.look(Mode::apply);
    PlanReport report = report_plan(plan, {}, {}, PlanReport::Stage::proposed);
    explain_plan(report, plan, node.rules, {});
    const auto& reasons = report.devices.at(0).reasons;
    REQUIRE(reasons.size() == 103);
    CHECK(reasons[100] == "it also fails 400 further rules");
    CHECK(reasons[101] == "/etc/test.rules:501 matches");
}
