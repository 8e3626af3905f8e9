// What each release stored in the lab, and the codes that they had. tests/compat/run made the samples.

#include "model/text.h"
#include "monitor/altnames.h"
#include "monitor/history.h"
#include "store/json.h"
#include "store/vpd_cache.h"
#include "support/catch.h"
#include "support/server_host.h"
#include "system/sysfs.h"

using namespace rdmaname;
using namespace rdmaname::test;

namespace {

struct UpgradedHost : ModelHost {
    std::string released(const std::string& file) const { return source_file("tests/compat/" + release + "/" + file); }

    // The host as that release left it, in the middle of a boot. The kernel refuses every rename from here on.
    void upgrade_from(const std::string& version) {
        release = version;
        const ActiveRules active_rules = parse_active_rules(released("snapshot")).value();
        for (const auto* files : {&active_rules.files.local, &active_rules.files.shipped})
            for (const auto& file : *files)
                tree.put(files == &active_rules.files.local ? file.path : shipped_path, file.bytes);
        const Record record = parse_record(released("record.json")).record;
        std::vector<Entry> cards = record.entries;
        for (const auto& other : record.baseline.devices)
            if (!other.has_rule)
                cards.push_back({other.card, {other.name, "", {}, 0, false, {}}});
        // The record has the absent ones too.
        const Boot last = parse_boot(released("history.jsonl")).value();
        for (const auto& [card, assignment, bridges] : cards) {
            if (!contains(last.seen.devices, assignment.name, &KnownDevice::name))
                continue;
            if (const auto server =
                    std::ranges::find(tree_of_cards, card.pci, [](const PciPath& p) { return p.back(); });
                server != tree_of_cards.end())
                kernel.paths[card.pci.value()] = *server;
            kernel.rename(std::string{base_name(kernel.plug(card))}, assignment.name);
        }
        tree.put(paths.run + "/state", "rdmaname-state-1\n");
        tree.put(paths.run + "/snapshot", released("snapshot"));
        tree.put(record_path, released("record.json"));
        tree.put(paths.var + "/history.jsonl", released("history.jsonl"));
        kernel.before_rename = [](const std::string&) { return EPERM; };
        kernel.clock = std::chrono::hours{1};
    }

    void add_gpus() {
        for (const auto& gpu : Server::parse("0001:00:01.0/0001:18:00.0 0302 10de:2330 0\n"
                                             "0001:00:01.0/0001:28:00.0 0302 10de:2330 0\n"
                                             "0001:00:02.0/0001:38:00.0 0302 10de:2330 0\n"
                                             "0001:00:02.0/0001:48:00.0 0302 10de:2330 0\n")
                                   .functions) {
            kernel.paths[gpu.endpoint.pci] = gpu.endpoint.path;
            kernel.add_function(gpu.endpoint, gpu.pci_class);
        }
        for (const std::uint8_t bus : {std::uint8_t{0x22}, std::uint8_t{0x32}, std::uint8_t{0x42}})
            tree_of_cards.push_back({{1, 0, bus < 0x30 ? std::uint8_t{1} : std::uint8_t{2}}, {1, bus}});
    }

    std::string release;
    std::vector<PciPath> tree_of_cards;
};

} // namespace

TEST_CASE("Every code of a finding or an event is still known") {
    const auto [release, count] =
        GENERATE(table<std::string, std::size_t>({{"0.1.0", 71}, {"0.2.0", 79}, {"0.3.0", 90}, {"0.4.0", 91}}));
    const std::string codes = source_file("tests/compat/" + release + "/codes");
    REQUIRE(words_of(codes).size() == count);
    for (const auto word : words_of(codes))
        CHECK(to_string(parse_code(word).value_or(Code::none)) == word);
}

TEST_CASE_METHOD(UpgradedHost, "A live upgrade from 0.1.0 finds this boot's rules, and renames nothing") {
    upgrade_from("0.1.0");
    serve();
    CHECK(kernel.names() == Names{"rail2", "rail0", "rail1", "ibp64s0", "mlx5_an0", "rail1v0"});
    CHECK(verdict() == Names{"warning order"});
    const auto is_alike = [](const Entry& a, const Entry& b) {
        return a.card == b.card && a.assignment.name == b.assignment.name;
    };
    CHECK(std::ranges::equal(load_record(paths, {}).record.entries,
                             parse_record(released("record.json")).record.entries, is_alike));
    CHECK(History{paths, {}}.boots().size() == 2);
}

TEST_CASE_METHOD(UpgradedHost, "A live upgrade from 0.2.0 keeps the waivers of a GPU's card and of a count") {
    add_gpus();
    upgrade_from("0.2.0");
    serve();
    CHECK(kernel.names() == Names{"store1", "rail1", "rail2", "rail3"});
    CHECK(verdict() == Names{"warning waived", "warning waived"});
    CHECK_THAT(run("verify").out, mentions("rail0") && mentions("store{n}"));
    CHECK(load_record(paths, {}).record.waivers.size() == 2);
    CHECK(load_record(paths, {}).record.entries.size() == 4);

    tree.put(paths.run + "/vpd-0001:22:00.0", released("vpd"));
    CHECK_FALSE(is_internal(paths, parse_record(released("record.json")).record.entries.at(1).card));
    const AltnameFile altnames = parse_altnames(released("altnames"));
    REQUIRE(altnames.altnames.size() == 3);
    CHECK(altnames.altnames.front() == Altname{"rail1", "rail1", 4, "ibP1p34s0"});
}

TEST_CASE_METHOD(UpgradedHost, "A live upgrade from 0.3.0 or 0.4.0 keeps a waiver, and the names of a mistyped rule") {
    add_gpus();
    upgrade_from(GENERATE("0.3.0", "0.4.0"));
    serve();
    serve(quiet_period);
    serve();
    CHECK(kernel.names() == Names{"store0", "store1", "rail1", "rail2", "rail3"});
    CHECK(verdict() == Names{"warning waived", "warning names-none"});
    CHECK(load_record(paths, {}).record.waivers.size() == 1);
    CHECK(load_record(paths, {}).record.entries.size() == 6);
}

TEST_CASE("A card that 0.3.0 has recorded both with its old rule and without one is in the baseline once") {
    ParsedJson json = parse_json(source_file("tests/compat/0.3.0/record.json"));
    json["others"].emplace_back(json["entries"][0])["boot"] = "1+1";
    const Record record = parse_record(json.dump()).record;
    CHECK(std::ranges::count(record.baseline.devices, "store0", &KnownDevice::name) == 1);
}

TEST_CASE("The waivers of 0.2.0 are read by their lack") {
    const auto waiver_of = [](const std::string& lack) {
        return parse_record(R"({"version": 1, "machine": "", "entries": [], "others": [], "accepted_idle": [],
            "waivers": [{"pattern": "ib{n}", "lack": ")" +
                            lack + "\"}]}")
            .record.waivers.at(0);
    };
    CHECK(waiver_of("0000:10:00.0") == Waiver{"ib{n}", waived::Card{"", "0000:10:00.0"}});
    CHECK(waiver_of("7 GPUs") == Waiver{"ib{n}", waived::GpuCount{7}});
    CHECK(waiver_of("7 devices") == Waiver{"ib{n}", waived::Count{"", 7}});
}
