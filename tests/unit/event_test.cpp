#include "naming/state.h"
#include "support/catch.h"

using namespace rdmaname;

TEST_CASE("An event's device is found by its parent, not by its name") {
    const auto slot = [](const char* parent, const char* name, const char* first_name) {
        Slot t;
        t.device.parent = parent;
        t.device.name = name;
        t.device.card.kind = t.device.parent == "/devices/virtual" ? Kind::software : Kind::physical;
        t.first_name = first_name;
        return t;
    };
    State state;
    state.slots = {slot("/devices/a", "ib0", "ib0"), slot("/devices/b", "mlx5_0", "mlx5_0"),
                   slot("/devices/c", "x", "mana_0"), slot("/devices/c", "y", "manae_0"),
                   slot("/devices/virtual", "soft", "rxe0")};
    const auto find = [&](const char* devpath) {
        const Slot* found = state.find_by_devpath(devpath);
        return found ? found->device.name : "none";
    };

    CHECK(find("/devices/a/infiniband/mlx5_0") == "ib0");
    CHECK(find("/devices/c/infiniband/manae_0") == "y");
    CHECK(find("/devices/virtual/infiniband/rxe0") == "soft");
    CHECK(find("/devices/virtual/infiniband/rxe1") == "none");
    CHECK(find("/devices/gone/infiniband/mlx5_0") == "none");
}
