// What only a comparison with the baseline and the history can tell.
#include "monitor/history.h"
#include "support/catch.h"
#include "support/server_host.h"

#include <filesystem>

namespace rdmaname::test {
namespace {

constexpr const char* health_check = "verify --fabric --in-force";

Card unnamed_rail(unsigned bus, std::uint8_t function = 0) {
    Card card = on_bus(bus, 0x100 + 8 * bus + function);
    card.board_id = "MT_0000000225";
    card.pci_id = "15b3:101b";
    card.pci->function = function;
    return card;
}

struct RailHost : ServerHost {
    explicit RailHost(const std::string& rules = "") : ServerHost{"", rules} {}

    std::string history_path() const { return paths.var + "/history.jsonl"; }

    const std::vector<Card> rails{unnamed_rail(0x10), unnamed_rail(0x20), unnamed_rail(0x30)};
};

struct CountedHost : RailHost {
    CountedHost() : RailHost{"mlx5_ib{n} board_id=MT_0000000225"} { boot(rails); }
};

} // namespace

TEST_CASE_METHOD(RailHost, "A rail that no rule names is missed") {
    const std::string waiving = GENERATE("accept --force", "accept --force mlx5_2");
    boot(rails);
    SECTION("unplugged") {
        kernel.unplug(rails[2]);
    }
    SECTION("detached") {
        kernel.detach(rails[2]);
    }
    SECTION("absent at a boot") {
        boot({rails[0], rails[1]});
    }
    CHECK(codes_of(health_check) == "1 missing");
    CHECK(run("exec -- true").status == 125);
    run("apply");
    CHECK(codes_of(health_check) == "1 missing");

    CHECK(codes_of(waiving) == "0 waived");
    boot({rails[0], rails[1]});
    CHECK(codes_of(health_check) == "0 waived");
    CHECK(ports_of() == "mlx5_0:1,mlx5_1:1");
    CHECK(codes_of("accept --strict") == "0");
}

TEST_CASE("Numbering anew forgets an absent card only if every required name is there") {
    const auto named = [](const char* name, unsigned bus) { return KnownDevice{unnamed_rail(bus), name, true, true}; };
    const Baseline baseline{{named("ib0", 0x10), named("ib1", 0x20)}};
    const auto misses_first_card = [&](const Baseline& seen) {
        return contains(updated(baseline, Observation::of(seen), Renewal::names).devices, named("ib0", 0x10));
    };
    CHECK(misses_first_card({{named("ib0", 0x20)}}));
    CHECK_FALSE(misses_first_card({{named("ib0", 0x20), named("ib1", 0x30)}}));
}

TEST_CASE_METHOD(RailHost, "An Ethernet card that no job uses may go, and a rail may be replaced") {
    boot({rails[0], unnamed_rail(0x40)});
    Card ethernet = unnamed_rail(0x50);
    ethernet.link = Link::ethernet;
    boot({rails[0], unnamed_rail(0x60), ethernet});
    boot({rails[0], unnamed_rail(0x60)});
    CHECK(codes_of("verify --fabric --strict") == "0");
}

TEST_CASE_METHOD(RailHost, "Only a port that has never been active is without a cable") {
    const Card first = unnamed_rail(0x10);
    reboot({first, unnamed_rail(0x10, 1)});
    SECTION("never active") {
        kernel.set_link(first, "down");
        serve(settle_timeout);
    }
    SECTION("active once") {
        serve(settle_timeout);
        kernel.set_link(first, "down");
        CHECK(codes_of(health_check) == "1 port-down");
        boot({first, unnamed_rail(0x10, 1)});
        kernel.set_link(first, "down");
        CHECK(codes_of(health_check) == "1 port-down");
        run("accept");
    }
    CHECK(codes_of("verify --fabric --strict") == "0");
    CHECK(ports_of() == "mlx5_1:1");
}

TEST_CASE("A fabric rule for another machine leaves the default job ports in place") {
    ServerHost host{"", "mlx5_ib{n} board_id=MT_0000000838 fabric"};
    host.boot({on_bus(1)});
    CHECK(host.ports_of() == "mlx5_ib0:1");
    CHECK(host.codes_of("verify --fabric --strict") == "0");
}

TEST_CASE_METHOD(RailHost, "verify --fabric says so when it has no port to check") {
    boot(GENERATE(std::vector<Card>{}, std::vector{an("09:00.0", 9)}));
    CHECK(codes_of(health_check) == "0 port-down");
    CHECK_THAT(run(health_check).out, mentions("no port was checked"));
}

TEST_CASE_METHOD(CountedHost, "The last boot stands in for a record that is lost") {
    std::filesystem::remove(tree.root + record_path);
    for (int boots_since = 0; boots_since < 2; boots_since++) {
        boot({rails[0], rails[2]});
        CHECK(codes_of("status") == "1 missing name-changed");
    }
    CHECK(codes_of("accept --strict") == "0");
}

TEST_CASE_METHOD(CountedHost, "An older record from a backup changes names, and that is an error") {
    forget_record();
    boot({rails[1], rails[2]});
    plug(rails[0]);
    serve(quiet_period);
    const std::string backup = tree.text(record_path);
    run("apply --renumber");
    tree.put(record_path, backup);
    for (int boots_since = 0; boots_since < 2; boots_since++) {
        boot(rails);
        CHECK(codes_of("verify") == "1 name-changed order");
    }
    CHECK(codes_of("apply --renumber") == "0");
    CHECK(codes_of("verify --strict") == "0");
}

TEST_CASE("An optional card whose name --renumber has given away returns with no warning") {
    RailHost host{"mlx5_an{n} board_id=MT_0000000225 optional"};
    host.boot(host.rails);
    host.kernel.unplug(host.rails[0]);
    host.serve(quiet_period);
    CHECK(host.codes_of("apply --renumber") == "0");
    host.boot(host.rails);
    host.serve(quiet_period);
    CHECK_THAT(host.run("list").out, mentions("mlx5_an2  0000:10:00.0"));
    CHECK(host.codes_of("verify --strict") == "0");
}

TEST_CASE_METHOD(CountedHost, "A boot counts once, however often its state is lost") {
    for (unsigned repairs = 1; repairs <= 2; repairs++) {
        std::filesystem::remove_all(paths.run);
        serve(std::chrono::seconds{1});
        CHECK_THAT(run("history").out, mentions("1 boot, 3 names"));
        kernel.rename("mlx5_ib1", "theirs");
        serve();
        const Boot line = History{paths, std::nullopt}.boots().at(0);
        CHECK(line.repairs == repairs);
        CHECK(line.events.size() == repairs);
    }
}

TEST_CASE_METHOD(CountedHost, "A boot that cannot be judged fails the test of an image") {
    boot(rails);
    SECTION("its line is torn") {
        tree.put(history_path(), tree.text(history_path()) + "{\"version\": 1, \"bo\n");
    }
    SECTION("it ends before the deadline") {
        reboot({rails[0]});
        serve(quiet_period);
    }
    boot(rails);
    CHECK(run("history --strict --boots 3").status == 1);
    CHECK_THAT(run("status").out, mentions("held for 1 boot."));
}

TEST_CASE_METHOD(CountedHost, "The names have held if the driver is unloaded before a reboot") {
    for (const Card& card : rails)
        kernel.detach(card);
    serve();
    CHECK(codes_of("verify") == "1 missing");
    boot(rails);
    CHECK(codes_of("history --strict --boots 2") == "0");
}

} // namespace rdmaname::test
