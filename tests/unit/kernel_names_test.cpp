// Devices that no rule names, beside those that we rename.
#include "event.h"
#include "support/catch.h"
#include "support/model_kernel.h"
#include "support/node.h"

#include <random>

using namespace rdmaname;
using namespace rdmaname::test;
using namespace std::chrono_literals;

TEST_CASE_METHOD(ModelHost, "The Ethernet card does not get the mlx5_0 that the InfiniBand card has left") {
    reboot({on_bus(1), an("02:00.0", 2)});
    CHECK(kernel.names() == Names{"ib0", "mlx5_1"});
    serve(settle_timeout);
    CHECK(verdict().empty());
}

TEST_CASE_METHOD(ModelHost, "It keeps the name in its add event until udev is done with that") {
    reboot({on_bus(1)});
    serve(settle_timeout);
    const std::string devpath = kernel.plug(an("02:00.0", 2));
    handle_event(paths, kernel, {"add", "infiniband", devpath});
    serve();
    CHECK(kernel.names() == Names{"ib0", "mlx5_0"});
    CHECK(run("wait --timeout 0").status == 1);

    Names wanted{"ib0", "mlx5_1"};
    SECTION("the event that follows") {
        handle_event(paths, kernel, {"change", "infiniband", devpath});
    }
    SECTION("that event is lost") {
        serve(udev_timeout);
    }
    SECTION("another udev rule renames it") {
        handle_event(paths, kernel, {"move", "infiniband", kernel.rename("mlx5_0", "rocep2s0")});
        wanted.back() = "rocep2s0";
    }
    CHECK(kernel.names() == wanted);
    CHECK(run("wait --timeout 0").status == 0);
}

TEST_CASE("Whatever comes and goes, a device with no rule has the name that it would have without rules") {
    for (unsigned seed = 0; seed < 40; seed++) {
        std::mt19937 random{seed};
        Node named{"ib{n} link=infiniband\nkeep pci=06:00.0"};
        Node plain{""};
        for (int step = 0; step < 20; step++) {
            const auto bus = static_cast<unsigned>(1 + random() % 6);
            const Card card = bus % 2 == 1 ? on_bus(bus) : an(on_bus(bus).place(), bus);
            const bool is_there = plain.name_of(card) != "(absent)";
            for (Node* node : {&named, &plain})
                is_there ? node->unplug(card) : node->plug(card);
            CAPTURE(seed, step);
            for (const Device& device : plain.host.devices)
                if (device.card.link == Link::ethernet)
                    REQUIRE(named.name_of(device.card) == device.name);
        }
    }
}
