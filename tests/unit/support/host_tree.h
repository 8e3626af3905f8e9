// A host as `doctor` reads it, written into a directory.
#pragma once

#include "doctor/diagnosis.h"
#include "doctor/facts/gather.h"
#include "support/tree.h"

namespace rdmaname::test {

struct TreeCard {
    std::string name{}; // of its RDMA device; empty if it has none
    std::string address = "0101:00:00.0";
    std::string id = "15b3:101c";
    std::string driver = "mlx5_core";
    std::vector<std::string> links{"ib"}; // "ib" or "eth", and "-down" after a dead one
    std::string netdev{};
};

// It begins as a sound Debian host with no adapter.
class HostTree : public Tree {
public:
    HostTree();

    void add(const TreeCard& card);
    void add_netdev(const std::string& name, unsigned type, const std::string& mac) const;
    void give_address(const std::string& netdev) const;
    void make_azure() const;
    void set_memlock(const std::string& process, const std::string& soft, const std::string& hard) const;
    void remove(const std::string& path) const;

    // The rest each read the tree anew.
    Facts facts() const;
    // "error no-module, warning memlock", in the order in which they are told.
    std::string faults() const;
    // The first, which must exist.
    Finding fault() const;
    // Its commands, a line each.
    std::string fix() const;
    std::string report() const;

    Variables variables;
    // What libibverbs says of a device. It opens all others.
    std::map<std::string, ProbeResult> answers;

private:
    void add_port(const TreeCard& card, std::size_t index) const;

    unsigned devices_ = 0;
};

constexpr const char* tree_kernel = "6.8.0-1-azure";
constexpr const char* ipoib_mac = "00:00:01:49:fe:80:00:00:00:00:00:00:00:15:5d:ff:fd:33:ff:1d";

} // namespace rdmaname::test
