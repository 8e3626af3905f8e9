// The PCI tree of a GPU server, in the format of tests/samples/trees.
#pragma once

#include "model/listing.h"
#include "support/node.h"
#include "support/tree.h"

namespace rdmaname::test {

struct ServerFunction {
    PciEndpoint endpoint;
    std::string devpath;
    std::string pci_class;
    std::optional<Card> card{};        // of an RDMA function
    std::optional<std::string> want{}; // its GPU, or "none"

    bool is_gpu() const;
};

struct Server {
    std::vector<ServerFunction> functions;

    static Server parse(const std::string& text);
    static Server sample(const std::string& name) { return parse(source_file("tests/samples/trees/" + name + ".txt")); }

    // Without that GPU, or all the functions of that card.
    Server without(const PciAddress& address) const;
    std::vector<Card> cards() const;
    std::vector<PciEndpoint> gpus() const;
    // The cards' functions come on the bus, and the GPUs too if they are to be there from the start.
    void power_on(Node& node, bool with_gpus = true) const;
    // A whole boot, with the devices in an order that the seed decides.
    void boot(Node& node, unsigned seed = 0) const;
    // All functions, with no RDMA device.
    void write_sysfs(const Tree& tree) const;
    // As `list` would find it, with devices called dev0, dev1... in PCI order.
    Listing listing() const;
};

} // namespace rdmaname::test
