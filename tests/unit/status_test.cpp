// status, and the summary of history.
#include "model/text.h"
#include "store/json.h"
#include "support/catch.h"
#include "support/server_host.h"

#include <algorithm>

namespace rdmaname::test {
namespace {

struct WatchedHost : ServerHost {
    WatchedHost() : ServerHost{"", ""} {}

    // In another order each time.
    void boot_times(unsigned times) {
        for (unsigned each = 0; each < times; each++) {
            std::rotate(cards.begin(), cards.begin() + 1, cards.end());
            boot(cards);
        }
    }
    std::string summary(const std::string& options = "") {
        return parse_json(run("history --json " + options).out).at("summary").get<std::string>();
    }
    unsigned stable_boots() { return parse_json(run("status --json", false).out).at("stable_boots").get<unsigned>(); }

    std::vector<Card> cards{on_bus(1), on_bus(2), an("03:00.0", 3)};
};

} // namespace

TEST_CASE_METHOD(WatchedHost, "history sums up, and passes only on as many sound boots as are asked for") {
    boot_times(2);
    CHECK(codes_of("history --strict --boots 3") == "1 few-boots");
    CHECK(codes_of("history --boots 3") == "0 few-boots");
    boot_times(18);
    CHECK(run("history").out.ends_with("\n\n20 boots, 3 names, none changed\n"));
    CHECK(codes_of("history --strict --boots 20 mlx5_ib*") == "0");
    CHECK(summary("--boots 3") == "3 boots, 3 names, none changed");
    CHECK(stable_boots() == 20);
    for (const std::string number : {"0", "101", "three"})
        CHECK(run("history --boots " + number).status == 2);

    reboot(cards);
    CHECK(codes_of("history --strict") == "1 few-boots");
    CHECK_THAT(run("status").out, mentions("This boot is not in the history yet."));
}

TEST_CASE_METHOD(WatchedHost, "history fails for each way in which names do not hold") {
    boot_times(2);
    SECTION("an absent card") {
        boot({on_bus(1)});
        CHECK(stable_boots() == 0);
        boot_times(2);
        CHECK(summary() == "5 boots, 3 names, none changed, 1 boot with an error");
        CHECK(codes_of("history --strict") == "1 missing");
        CHECK(codes_of("history --strict --boots 2") == "0");
        CHECK(stable_boots() == 2);
    }
    SECTION("one that no record misses") {
        forget_record();
        boot({on_bus(1)});
        boot_times(2);
        CHECK(codes_of("history --strict") == "0");
        CHECK(codes_of("history --strict mlx5_ib*") == "1 missing");
    }
    SECTION("no such device at all") {
        CHECK(codes_of("history mlx5_rail*") == "1 missing");
    }
    SECTION("another renamer") {
        kernel.rename("mlx5_ib0", "theirs");
        serve();
        boot_times(1);
        CHECK(summary() == "3 boots, 3 names, none changed, 1 repair");
        CHECK(codes_of("history --strict") == "1 repaired");
    }
    SECTION("an edit with no apply, even if an apply follows") {
        tree.put(local_rules_path, "mlx5_rail{n} link=infiniband");
        boot_times(1);
        tree.put(local_rules_path, "");
        run("apply");
        CHECK(summary() == "3 boots, 3 names, 2 changed without apply");
        CHECK_THAT(run("history --strict").out, mentions("mlx5_ib0 became mlx5_rail0 in the boot of"));
    }
}

TEST_CASE_METHOD(WatchedHost, "What an admin orders, a new card in an old place and a VF of nobody's are no change") {
    cards.push_back(vf_of(on_bus(1), 0));
    cards.push_back(vf_of(on_bus(1), 1));
    boot_times(3);
    tree.put(local_rules_path, "mlx5_rail{n} link=infiniband kind=physical");
    run("apply");
    CHECK(stable_boots() == 1);
    std::ranges::find(cards, on_bus(2))->guid = {99};
    boot_times(2);
    CHECK(summary() == "5 boots, 5 names, none changed without apply");
    CHECK(codes_of("history --strict") == "0");
    CHECK(stable_boots() == 3);
}

TEST_CASE_METHOD(WatchedHost, "The boots of earlier releases are counted too") {
    boot_times(3);
    std::string older;
    const std::string lines = tree.text("/var/lib/rdmaname/history.jsonl");
    for (const auto line : words_of(lines, "\n"))
        older += std::string{line.substr(0, line.find(R"(,"changes")"))} + "}\n";
    REQUIRE_THAT(older, !mentions("stable_boots"));
    tree.put("/var/lib/rdmaname/history.jsonl", older);
    CHECK(stable_boots() == 3);
    boot_times(1);
    CHECK(stable_boots() == 4);
}

TEST_CASE_METHOD(WatchedHost, "status is one screen, exits as verify does, and gives the next step") {
    boot_times(3);
    CHECK(run("status", false).out == "ok: 3 devices, 3 named by rules\n"
                                      "The names have held for 3 boots.\n"
                                      "\n"
                                      "NAME      PCI           BOARD_ID       LINK        RULE\n"
                                      "mlx5_an0  0000:03:00.0  MSF0010110035  ethernet    90-mlx5.rules:15\n"
                                      "mlx5_ib0  0000:01:00.0  MT_0000000223  infiniband  90-mlx5.rules:13\n"
                                      "mlx5_ib1  0000:02:00.0  MT_0000000223  infiniband  90-mlx5.rules:13\n");
    tree.put(local_rules_path, "{pf}v{vf} kind=vf");
    CHECK_THAT(run("status").out, mentions("warning pending") && mentions("Next: 'rdmaname plan' shows"));
    CHECK(run("status --strict").status == 1);
    for (unsigned vf = 0; vf < 40; vf++)
        cards.push_back(vf_of(on_bus(1), vf));
    std::erase(cards, on_bus(2));
    boot(cards);
    const Outcome status = run("status");
    CHECK(status.status == 1);
    CHECK_THAT(status.out, mentions("mlx5_ib0v[0-39]  40 devices") && mentions("have not held in this boot") &&
                               mentions("missing\n") && mentions("Next: To find the cause"));
    CHECK(std::ranges::count(status.out, '\n') <= 24);
    run("accept --force");
    CHECK_THAT(run("status").out, mentions("warning waived: mlx5_ib1"));
}

TEST_CASE_METHOD(WatchedHost, "status says how to begin on a host that no rule names") {
    cards = {on_bus(1)};
    cards[0].board_id = "MT_0000000970";
    boot_times(1);
    CHECK_THAT(run("status").out, mentions("Next: No rule names these devices. 'rdmaname init'"));
}

} // namespace rdmaname::test
