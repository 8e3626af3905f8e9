// Which adapter serves which GPU. The planner and the job ports both ask this one function.
#pragma once

#include "model/host.h"

namespace rdmaname {

// With any other count a GPU is taken to be missing, and the numbers of those after it to have shifted.
inline const std::vector<unsigned> usual_gpu_counts{1, 2, 4, 8, 16};

// A GPU's number, and the position of a function among those that serve it.
struct GpuNumber {
    unsigned gpu = 0;
    unsigned nth = 0;
};

// The GPUs that share a root port, a root bus or a NUMA node, and the cards there.
struct GpuGroup {
    std::string place; // "the root port 0000:15:01.0"; empty for a GPU that has none
    std::vector<unsigned> gpus{};
    std::size_t cards = 0;            // how many are paired with a GPU ("kept")
    std::vector<PciAddress> kept{};   // the functions of those cards
    std::vector<PciAddress> spares{}; // the functions of the other cards
    // If the group has no card, or fewer than another with as many GPUs: the numbers it would have if fully populated.
    std::vector<GpuNumber> wanted{};

    bool is_short() const { return !wanted.empty(); }
    // Whether address order has decided which card serves which GPU.
    bool has_tie() const { return !spares.empty() || (gpus.size() > 1 && cards > 1); }
};

struct GpuSeat {
    std::size_t group = 0;
    GpuNumber number;
    std::vector<unsigned> serves; // number.gpu, and the further GPUs of a card that several share
};

struct GpuPairing {
    enum class Outcome { no_gpu, no_level, one_group, paired };

    Outcome outcome = Outcome::no_gpu;
    unsigned per_gpu = 1;
    std::vector<GpuGroup> groups{};
    // The seat of each kept function. In a short group a function may have taken its neighbour's.
    std::map<PciAddress, GpuSeat> seats{};

    std::string common_place{}; // the place that all GPUs share, with Outcome::one_group

    bool is_paired() const { return outcome == Outcome::paired; }
    // Null for a function that is not kept.
    const GpuSeat* seat_of(const PciAddress& function) const;
    // The group of a kept function or a spare, or null.
    const GpuGroup* group_of(const PciAddress& function) const;
    // What the seat of a kept function rests on: "NUMA node 0, and address order".
    std::string basis_of(const PciAddress& function) const;
    // Why nothing is paired, as a clause.
    std::string why_not() const;
};

struct PairingOptions {
    std::optional<unsigned> per_gpu{}; // by default, as many cards as most GPUs have
    bool counts_functions = false;     // a group is also short if one of its cards lacks a function
};

// The positions of the functions that share the GPU's root port, or else its root bus, or else its NUMA node. If none
// does, all positions are returned.
std::vector<std::size_t> nearest_to(const PciEndpoint& gpu, const std::vector<PciEndpoint>& functions);

// `functions` may be in any order, and are as Topology::placed() gives them. The method is in rdmaname.gpus(7).
// A group keeps the cards with the lowest addresses. Of n such cards and G GPUs, card i serves GPU i * G / n.
GpuPairing pair_with_gpus(const std::vector<PciEndpoint>& gpus, std::vector<PciEndpoint> functions,
                          PairingOptions options);

} // namespace rdmaname
