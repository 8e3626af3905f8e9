// The record and the history as the engine keeps and judges them. The tree has no /sys/class/infiniband, so no netlink
// socket is opened.
#include "engine/audit.h"
#include "engine/books.h"
#include "engine/pass.h"
#include "store/history_file.h"
#include "store/rule_directories.h"
#include "support/catch.h"
#include "support/node.h"
#include "support/tree.h"
#include "system/files.h"

using namespace rdmaname;
using namespace rdmaname::test;

namespace {

constexpr const char* rule_path = "/etc/rdmaname/rules.d/50-local.rules";
constexpr const char* record_path = "/var/lib/rdmaname/record.json";
constexpr const char* ib_line = "ib{n} link=infiniband";

// The engine's files, with a Node in the kernel's place.
struct Machine {
    Tree tree{{"/run/", ""}, {"/var/lib/", ""}, {"/etc/machine-id", "1234"}};
    const Paths& paths = tree.paths;
    const std::string shipped_path = paths.shipped_rules + "/90-mlx5.rules";
    Lock lock{paths};
    Node node{ib_line};
    View view;
    unsigned boots = 0;

    Machine() { tree.put(shipped_path, ib_line); }

    void boot(const std::vector<Card>& cards) {
        for (const char* file : {"/state", "/snapshot", "/reset"})
            remove_file(paths.run + file);
        tree.put("/proc/sys/kernel/random/boot_id", std::to_string(++boots));
        view = look(paths, {});
        store_snapshot(lock, paths, view);
        node.rules = *view.rules;
        node.record = view.valid_record();
        node.boot(cards);
        serve();
    }

    void serve() {
        view.host = node.host;
        view.plan = node.look();
        view.now = node.now;
        store_state(lock, paths, view, view.plan.state);
        keep_books(lock, paths, view);
    }

    Names verdict() const {
        Names codes;
        for (const auto& finding : audit(paths, view))
            codes.push_back(std::string{to_string(finding.severity)} + " " + finding.code);
        return codes;
    }

    std::vector<Boot> history() const { return History{paths, view.snapshot.machine}.boots(); }
};

} // namespace

TEST_CASE_METHOD(Machine, "The books carry names to the next boot, and tell of each boot once") {
    boot({on_bus(1), on_bus(2)});
    CHECK(verdict().empty());
    boot({on_bus(2)});
    CHECK(node.names() == Names{"ib1"});
    node.rename("ib1", "theirs");
    node.serve();
    serve();
    serve();

    const auto told = history();
    REQUIRE(told.size() == 2);
    CHECK(told[0].devices.size() == 2);
    CHECK(told[1].findings.at(0).code == "missing");
    CHECK(told[1].repairs == 1);
    CHECK(told[1].events.size() == 1);
}

TEST_CASE_METHOD(Machine, "A host without RDMA devices keeps no books") {
    boot({});
    CHECK(verdict().empty());
    CHECK_FALSE(exists(paths.var));
}

TEST_CASE_METHOD(Machine, "A disk that boots as another machine starts afresh") {
    boot({on_bus(1), on_bus(2), on_bus(3)});
    tree.put("/etc/machine-id", "5678");
    boot({on_bus(2), on_bus(3)});
    CHECK(node.names() == Names{"ib0", "ib1"});
    tree.put("/sys/class/dmi/id/product_uuid", "6b1c9a52-0d3e-4f7a-8b21-c4d5e6f70819");
    boot({on_bus(3)});
    CHECK(node.names() == Names{"ib0"});
    CHECK(verdict().empty());
    CHECK(history().size() == 1);
}

TEST_CASE_METHOD(Machine, "A damaged record counts as none, and is set aside") {
    tree.put(record_path, "{\"vers");
    CHECK(record_findings(look(paths, {})).at(0).code == "record");
    boot({on_bus(2)});
    CHECK(node.names() == Names{"ib0"});
    CHECK(verdict() == Names{"warning record"});
    CHECK(tree.text(std::string{record_path} + ".damaged") == "{\"vers");
    CHECK(load_record(paths, view.snapshot.machine).record.entries.size() == 1);
}

TEST_CASE_METHOD(Machine, "A record of a newer format counts as none, and is left as it is") {
    tree.put(record_path, R"({"version": 999})");
    boot({on_bus(2)});
    CHECK(node.names() == Names{"ib0"});
    CHECK(verdict() == Names{"warning record"});
    CHECK(tree.text(record_path) == R"({"version": 999})");
}

TEST_CASE_METHOD(Machine, "A record that cannot be written is a warning until it can") {
    const std::string obstacle = std::string{record_path} + ".new";
    tree.put(obstacle + "/", "");
    boot({on_bus(2)});
    CHECK(verdict() == Names{"warning record"});
    REQUIRE(std::remove((tree.root + obstacle).c_str()) == 0);
    serve();
    CHECK(verdict().empty());
    CHECK_THAT(tree.text(record_path), mentions("ib0"));
}

TEST_CASE_METHOD(Machine, "After a reset nothing is recorded until the next boot") {
    boot({on_bus(2)});
    close_books(lock, paths);
    serve();
    CHECK(list_directory(paths.var).empty());
    boot({on_bus(2)});
    CHECK(list_directory(paths.var) == Names{"history.jsonl", "record.json"});
}

TEST_CASE_METHOD(Machine, "Edited rules are pending until the next boot, and a typo is an error") {
    boot({on_bus(2)});
    tree.put(rule_path, "# only a comment\n");
    CHECK(verdict().empty());
    tree.put(rule_path, "rail{n} link=infiniband");
    CHECK(verdict() == Names{"warning pending"});
    boot({on_bus(2)});
    CHECK(node.names() == Names{"rail0"});
    CHECK(verdict().empty());

    const std::string record = tree.text(record_path);
    tree.put(rule_path, "rail{n} lnik=infiniband");
    CHECK(verdict() == Names{"error rules"});
    boot({on_bus(2), on_bus(3)});
    CHECK(node.names() == Names{"rail0", "ib0"});
    CHECK(tree.text(record_path) == record);
    tree.put(rule_path, "rail{n} link=infiniband");
    CHECK_THAT(audit(paths, view).at(0).hint, mentions("this version is in force"));
}

TEST_CASE_METHOD(Machine, "New shipped rules change no recorded name, even at a reboot") {
    boot({on_bus(2)});
    tree.put(shipped_path, "new{n} link=infiniband");
    boot({on_bus(2)});
    CHECK(node.names() == Names{"ib0"});
    CHECK(verdict() == Names{"warning pending"});
}

TEST_CASE_METHOD(Machine, "A host on which no rules are in force says why") {
    tree.put(paths.run + "/snapshot", "");
    view = look(paths, {});
    CHECK(verdict() == Names{"warning pending"});
    tree.put("/proc/cmdline", "quiet rdmaname=0");
    view = look(paths, {});
    CHECK(verdict() == Names{"warning disabled"});
}

TEST_CASE_METHOD(Machine, "The next pass finishes an apply that was killed between the state and the snapshot") {
    boot({on_bus(2)});
    tree.put(rule_path, "rail{n} link=infiniband");
    View applying = look(paths, {.mode = Mode::apply, .rule_files = read_rule_files(paths)});
    begin_applying(lock, paths, applying, Mode::apply);
    store_state(lock, paths, applying, applying.plan.state);
    tree.put(rule_path, "later{n} link=infiniband");

    run_pass(lock, paths, {});
    CHECK(load_snapshot(paths) == applying.snapshot);
    CHECK_FALSE(exists(paths.run + "/applying"));
}

TEST_CASE_METHOD(Machine, "An apply that was killed is finished in its own mode") {
    boot({on_bus(2)});
    Mode mode = Mode::apply;
    SECTION("apply") {}
    SECTION("apply --renumber") {
        mode = Mode::renumber;
    }
    begin_applying(lock, paths, look(paths, {.mode = mode, .rule_files = read_rule_files(paths)}), mode);

    // The pass finds no devices, and only renumbering forgets a card that is gone.
    const Pass pass = run_pass(lock, paths, {.thorough = false});
    CHECK(pass.view.plan.state.vacancies.size() == (mode == Mode::apply ? 1U : 0U));
    CHECK(pass.view.knows_record());
}
