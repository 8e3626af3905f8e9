#include "support/catch.h"
#include "support/node.h"

using namespace rdmaname;
using namespace rdmaname::test;

namespace {

// Three settled cards named a, b and c, and rules that rotate the names.
Node about_to_rotate() {
    Node node{"a pci=01:00.0\nb pci=02:00.0\nc pci=03:00.0"};
    node.plug({on_bus(1), on_bus(2), on_bus(3)});
    node.serve();
    node.rules = rules_of("b pci=01:00.0\nc pci=02:00.0\na pci=03:00.0");
    return node;
}

} // namespace

TEST_CASE("A chain needs no temporary name, and a cycle one") {
    const auto request = [](std::uint32_t index, const char* name, const char* target) {
        return RenameRequest{index, name, DeviceName::parse(target)};
    };
    const auto steps = [](const Renames& renames) {
        std::string text;
        for (const auto& step : renames.steps)
            text += step.from + ">" + step.to.str() + " ";
        return text;
    };
    CHECK(steps(order_renames({request(1, "a", "b"), request(2, "b", "c")}, {})) == "b>c a>b ");
    CHECK(steps(order_renames({request(1, "a", "b"), request(2, "b", "a")}, {})) ==
          "a>rdmaname_tmp1 b>a rdmaname_tmp1>b ");

    const Renames stuck =
        order_renames({request(1, "b", "c"), request(2, "a", "b"), request(3, "c", ""), request(4, "d", "e")}, {"e"});
    CHECK(stuck.steps.empty());
    CHECK(stuck.blocked == std::vector<std::size_t>{0, 1, 3});
}

TEST_CASE("Changed rules rename nothing until they are applied") {
    Node node = about_to_rotate();
    CHECK(node.act(Mode::undo_foreign).renames.empty());
    CHECK(node.act(Mode::apply).renames.size() == 4);
    CHECK(node.names() == Names{"b", "c", "a"});
}

TEST_CASE("A rotation that is killed after any step is finished by the next event") {
    for (std::size_t steps = 0; steps <= 4; steps++) {
        Node node = about_to_rotate();
        node.act(Mode::apply, steps);
        node.act(Mode::name_new);
        CHECK(node.names() == Names{"b", "c", "a"});
        CHECK(node.state.repairs == 0);
    }
}

TEST_CASE("A device whose name is taken while it waits does not stay under a temporary one") {
    Node node = about_to_rotate();
    node.act(Mode::apply, 3);
    node.appear(an("09:00.0", 9));
    node.rename("mlx5_0", "b");
    node.act(Mode::name_new);
    CHECK(node.names() == Names{"mlx5_0", "c", "a", "b"});
    CHECK(node.verdict() == Names{"error conflict"});
}

TEST_CASE("Only a repair undoes a foreign rename") {
    Node node = about_to_rotate();
    node.rename("a", "theirs");
    CHECK(node.act(Mode::name_new).renames.empty());
    CHECK(node.act(Mode::move_provisional).renames.empty());
    CHECK(node.verdict() == Names{"error misnamed"});
    node.act(Mode::undo_foreign);
    CHECK(node.names() == Names{"a", "b", "c"});
}

TEST_CASE("apply keeps numbers, makes room for a fixed name, and renumbers only when asked") {
    Node node{"ib{n} link=infiniband"};
    node.plug({on_bus(2), on_bus(3)});
    node.serve();
    node.plug(on_bus(1));
    node.serve();
    CHECK(node.act(Mode::apply).renames.empty());

    SECTION("a fixed name") {
        node.rules = rules_of("ib0 pci=03:00.0\nib{n} link=infiniband");
        node.act(Mode::apply);
        CHECK(node.names() == Names{"ib2", "ib1", "ib0"});
    }
    SECTION("--renumber") {
        node.act(Mode::renumber);
        CHECK(node.names() == Names{"ib0", "ib1", "ib2"});
    }
}
