// What release 0.1.0 stored in the lab, and the codes that it had. tests/compat/run made the samples.

#include "model/text.h"
#include "store/history_file.h"
#include "support/catch.h"
#include "support/model_kernel.h"
#include "support/node.h"
#include "system/sysfs.h"

using namespace rdmaname;
using namespace rdmaname::test;

namespace {

std::string released(const std::string& file) {
    return source_file("tests/compat/0.1.0/" + file);
}

} // namespace

TEST_CASE("Every code of a finding or an event is still known") {
    const std::string codes = released("codes");
    REQUIRE(words_of(codes).size() == 71);
    for (const auto word : words_of(codes))
        CHECK(to_string(parse_code(word).value_or(Code::none)) == word);
}

TEST_CASE_METHOD(ModelHost, "A live upgrade finds this boot's state and rules, and renames nothing") {
    StateFile stored = parse_state(released("state")).value();
    const Snapshot snapshot = parse_snapshot(released("snapshot")).value();
    for (const auto* files : {&snapshot.files.local, &snapshot.files.shipped})
        for (const auto& file : *files)
            tree.put(files == &snapshot.files.local ? file.path : shipped_path, file.bytes);
    // Only the numbers that the lab's kernel happened to give are changed.
    stored.generation = rdma_generation(paths);
    for (std::uint32_t index = 0; auto& tracked : stored.state.devices) {
        kernel.rename(std::string{base_name(kernel.plug(tracked.device.card))}, tracked.device.name);
        tracked.device.index = index++;
    }
    tree.put(paths.run + "/state", format_state(stored));
    tree.put(paths.run + "/snapshot", released("snapshot"));
    tree.put(record_path, released("record.json"));
    tree.put(paths.var + "/history.jsonl", released("history.jsonl"));

    kernel.before_rename = [](const std::string&) { return EPERM; };
    kernel.clock = std::chrono::hours{1};
    CHECK(serve().plan.state.repairs == 1);
    CHECK(kernel.names() == Names{"rail2", "rail0", "rail1", "ibp64s0", "mlx5_an0", "rail1v0"});
    CHECK(verdict() == Names{"warning order"});
    CHECK(load_record(paths, {}).record.entries == parse_record(released("record.json")).record.entries);
    CHECK(History{paths, {}}.boots().size() == 2);
}
