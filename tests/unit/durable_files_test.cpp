// The files that another release will read. The samples are never regenerated: a new format gets new ones.
#include "monitor/altnames.h"
#include "monitor/history.h"
#include "store/active_rules.h"
#include "store/durable.h"
#include "store/record_file.h"
#include "support/cards.h"
#include "support/catch.h"
#include "support/tree.h"
#include "system/files.h"

using namespace rdmaname;
using namespace rdmaname::test;
using namespace std::chrono_literals;

namespace {

using Status = RecordFile::Status;

const std::string sample_machine = "5f3a9c0e12b4d678";
const std::string sample_boot_id = "8c1d4f0a7b2e4c6d9e3f5a1b2c3d4e5f+2150";
const std::string sample_origin = "/etc/rdmaname/rules.d/50-local.rules";
const Card sample_card = ib("0101:00:00.0", 0x00155dfffe33ff0b);
const Assignment sample_claim{"mlx5_ib1", "mlx5_ib{n}", 1, 1, true, {sample_origin, 1}};
const Entry sample_vf{vf_of(sample_card, 3), {"mlx5_ib1v3", "{pf}v{vf}", std::nullopt, 0, false, {sample_origin, 2}}};
const RuleFile sample_shipped{"/usr/lib/rdmaname/rules.d/90-mlx5.rules", "mlx5_ib{n} link=infiniband\n", ""};
const Finding sample_warning{Code::reassigned, Severity::warning, "mlx5_ib1", "mlx5_ib1 is another card", "Check it."};

Record sample_record() {
    return {
        .machine = sample_machine,
        .entries = {{sample_card, sample_claim}, sample_vf},
        .baseline = {{{an("3b:00.0", 0x000d3afffe010203), "rocep59s0", false, false, false, false, {}, sample_boot_id},
                      {sample_card, "mlx5_ib1", true, true}}},
        .accepted_deviceless = {PciAddress::parse("0102:00:00.0").value()},
        .shipped = std::vector{sample_shipped}};
}

KnownDevice seen_as(const std::string& name, std::optional<PciAddress> pci, Guid guid) {
    KnownDevice device{{}, name};
    device.card.pci = pci;
    device.card.guid = guid;
    return device;
}

Boot sample_boot(const std::string& id = sample_boot_id) {
    return {.id = id,
            .machine = sample_machine,
            .time = "2026-01-31T08:00:00Z",
            .settled_after = 7150ms,
            .repairs = 1,
            .seen = {{seen_as("mlx5_ib1", sample_card.pci, sample_card.guid), seen_as("rxe0", std::nullopt, {1})}},
            .findings = {sample_warning},
            .events = {{1, "2026-01-31T08:10:00Z", Code::repaired, "mlx5_ib1", "put it back"}},
            .stable_boots = 0};
}

ActiveRules sample_active_rules() {
    return {false,
            true,
            sample_machine,
            {{{sample_origin, "mlx5_ib{n}\tkind=physical start=1\n{pf}v{vf} kind=vf\n", ""}}, {sample_shipped}}};
}

std::string replaced(std::string text, const std::string& old, const std::string& with) {
    return text.replace(text.find(old), old.size(), with);
}

struct Disk {
    Tree tree{{"/run/", ""}, {"/var/lib/", ""}};
    const Paths& paths = tree.paths;
    RecordLock lock{paths};
};

const std::string history_path = "/var/lib/rdmaname/history.jsonl";

} // namespace

TEST_CASE("Files of format version 1 open whole") {
    const RecordFile file = parse_record(source_file("tests/samples/record-v1.json"));
    CHECK(file.status == Status::valid);
    CHECK(file.record == sample_record());
    const Tree tree{{history_path, source_file("tests/samples/history-v1.jsonl")}};
    CHECK(History{tree.paths, sample_machine}.boots() == std::vector{sample_boot()});
    CHECK(parse_active_rules(source_file("tests/samples/snapshot-v1")) == sample_active_rules());
}

TEST_CASE("The alternative names of version 1 open whole") {
    const AltnameFile file{{{"rail0", "rail0", 3, "ib0", 0}, {"rail1p2", "rail1", 5, "ib2", EEXIST}}, {3}, Time{5250}};
    CHECK(parse_altnames(source_file("tests/samples/altnames-v1")) == file);
    CHECK(parse_altnames(format_altnames(file)) == file);
}

TEST_CASE("Waivers, GPUs, the places of cards and the baseline read back from the record") {
    Record record = sample_record();
    record.waivers = {{"mlx5_ib{gpu}", waived::Card{"mlx5_ib2", "0103:00:00.0"}},
                      {"", waived::Device{{"rxe\t0", ""}, {7}, 1}},
                      {"vf{n}", waived::Count{"kind=vf", 7}},
                      {"mlx5_ib{gpu}", waived::GpuCount{7}}};
    record.gpus = {8, {{{0, 2}, {{0, 0, 1}, {0, 2}}, "10de:2330", 1}}};
    Entry& entry = record.entries.front();
    entry.bridges = {{0, 0, 1}, {0, 1}};
    entry.assignment.fabric = entry.assignment.altname = true;
    entry.assignment.gpus = {0, 2};
    record.baseline.rules_hash = ~0ULL;
    record.baseline.size = {96, 900 * 1024};
    record.baseline.devices.front().for_jobs = true;
    record.baseline.devices.front().active_ports = {1, 2};
    CHECK(parse_record(format_record(record)).record == record);
}

TEST_CASE_METHOD(Disk, "The record reads back as it was written, on its own machine only") {
    CHECK(load_record(paths, sample_machine).status == Status::absent);
    save_record(lock, paths, sample_record());
    CHECK(load_record(paths, sample_machine).record == sample_record());
    CHECK(load_record(paths, std::nullopt).record == sample_record());
    CHECK(load_record(paths, "another").status == Status::foreign);
    CHECK(load_record(paths, "another").record == Record{});
    remove_record(lock, paths);
    CHECK(list_directory(paths.var).empty());
}

TEST_CASE_METHOD(Disk, "A record is written again only if its text would change") {
    save_record(lock, paths, sample_record());
    const RecordFile file = load_record(paths, sample_machine);
    remove_record(lock, paths);
    save_record(lock, paths, file.record, file.text);
    CHECK(list_directory(paths.var).empty());

    Record changed = file.record;
    changed.entries.pop_back();
    save_record(lock, paths, changed, file.text);
    CHECK(load_record(paths, sample_machine).record == changed);
}

TEST_CASE("A record or a history line that is cut at any byte is not believed") {
    const std::string record = source_file("tests/samples/record-v1.json");
    for (std::size_t size = 0; size <= record.rfind('}'); size++)
        REQUIRE(parse_record(record.substr(0, size)).status == Status::damaged);
    const std::string line = source_file("tests/samples/history-v1.jsonl");
    for (std::size_t size = 0; size <= line.rfind('}'); size++)
        REQUIRE_FALSE(parse_boot(line.substr(0, size)));
}

TEST_CASE("A record that would give a bad name, or one name twice, is damaged; one of version 999 is newer") {
    const std::string text = format_record(sample_record());
    CHECK_THAT(parse_record(replaced(text, "mlx5_ib1v3", "a/b")).problem, mentions("a/b"));
    CHECK_THAT(parse_record(replaced(text, "mlx5_ib1v3", "mlx5_ib1")).problem, mentions("two adapters"));
    CHECK(parse_record(R"({"version": 0})").status == Status::damaged);
    CHECK(parse_record(R"({"version": 999})").status == Status::newer);
}

TEST_CASE_METHOD(Disk, "A record of over 8 MiB is neither written nor read") {
    Record record = sample_record();
    save_record(lock, paths, record);
    record.machine.assign(std::size_t{8} << 20, 'x');
    CHECK_THROWS_WITH(save_record(lock, paths, record), mentions("8 MiB"));
    CHECK(load_record(paths, sample_machine).record == sample_record());
    tree.put(paths.var + "/record.json", format_record(sample_record()) + std::string(std::size_t{8} << 20, ' '));
    CHECK(load_record(paths, sample_machine).status == Status::damaged);
}

TEST_CASE_METHOD(Disk, "A stand-in under /run is the latest version, until /var can be written again") {
    tree.put(paths.var + "/file", "old");
    tree.put(paths.run + "/file", "newer");
    CHECK(durable_path(paths, "file") == paths.run + "/file");
    save_durable(lock, paths, "file", "newest");
    CHECK(read_file(durable_path(paths, "file"), 9) == "newest");
    CHECK_FALSE(exists(paths.run + "/file"));
}

TEST_CASE_METHOD(Disk, "A file that is set aside replaces no earlier one") {
    for (const char* text : {"first", "second"}) {
        tree.put(paths.var + "/file", text);
        set_aside(lock, paths.var + "/file");
    }
    CHECK(list_directory(paths.var) == std::vector<std::string>{"file.damaged", "file.damaged-2"});
    CHECK(tree.text("/var/lib/rdmaname/file.damaged") == "first");
}

TEST_CASE_METHOD(Disk, "The history has one line a boot, keeps lines that it cannot read, and is one machine's") {
    const std::string unreadable = "{\"version\": 999}\n{\"cut\n";
    tree.put(history_path, unreadable);
    Boot boot = sample_boot();
    History{paths, sample_machine}.save(lock, paths, boot);
    boot.repairs++;
    History{paths, sample_machine}.save(lock, paths, boot);
    History{paths, sample_machine}.save(lock, paths, sample_boot("next"));
    CHECK(History{paths, sample_machine}.boots().size() == 4);
    CHECK(History{paths, sample_machine}.boots(2) == std::vector{boot, sample_boot("next")});
    CHECK(tree.text(history_path).starts_with(unreadable));
    CHECK(History{paths, "another"}.boots().empty());
}

TEST_CASE_METHOD(Disk, "The oldest boots make room in the history") {
    const std::string line = source_file("tests/samples/history-v1.jsonl");
    const auto lines_left_of = [&](const std::string& text) {
        tree.put(history_path, text);
        History{paths, sample_machine}.save(lock, paths, sample_boot());
        const History history{paths, sample_machine};
        CHECK(history.boots().at(0).id == "1");
        CHECK(history.recent().back() == sample_boot());
        return history.boots().size();
    };
    std::string hundred;
    for (std::size_t boot = 0; boot < 100; boot++)
        hundred += replaced(line, sample_boot_id, std::to_string(boot));
    CHECK(lines_left_of(hundred) == 100);
    const std::string last = replaced(line, sample_boot_id, "1");
    CHECK(lines_left_of(std::string((std::size_t{4} << 20) - last.size() - 1, 'x') + "\n" + last) == 2);
}
