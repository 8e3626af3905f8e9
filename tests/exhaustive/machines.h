// The small machines on which every sequence of steps is tried.
#pragma once

#include "model/host.h"
#include "rules/rule.h"

#include <array>

namespace rdmaname::exhaustive {

// A machine has two editions of its rule file, and an edit changes from one to the other.
template <typename T>
using ByEdition = std::array<T, 2>;

// A GPU, or one PCI function of a card.
struct Part {
    // What its name rests on.
    enum class Basis { place, count, optional, none };

    std::string label; // "card 1"
    PciEndpoint endpoint;
    std::optional<Card> card{};
    ByEdition<std::string> name{}; // on the whole machine
    Basis basis = Basis::place;
    std::optional<std::size_t> gpu{}; // the part that it serves
    // Every part goes and returns. The other faults befall only some, since the rest would repeat their stories.
    bool takes_all_faults = false;

    bool is_required() const { return basis != Basis::optional; }
    bool has_rule() const { return basis != Basis::none; }
};

struct Model {
    std::string name;
    std::vector<Part> parts{};
    ByEdition<Rules> rules{}; // with the shipped ones
    // The first edition with a typo, without its rule, and empty, if no other rule would then take its cards.
    std::vector<Rules> spoilt{};
    ByEdition<std::size_t> expect{}; // of its counted cards
    Machine machine{};
    std::uint8_t bus_shift = 0; // by which a new bridge would move its buses, if its rules have no addresses
    bool is_vm = false;         // that may move, and be resized to have its first card alone
    bool is_hyper_v = false;    // each function comes with its device, and the GPUs come last
    // Whether a first boot with only these parts on the bus looks like that of another, whole machine. These are the
    // limits that rdmaname.gpus(7) and rdmaname.rules(5) list.
    bool (*looks_like_another)(const Model&, const std::vector<bool>& on_bus) = nullptr;

    // Whether the rules ask for the absent card that a fixed name or {pos} is for. By default they do.
    bool (*asks_for)(std::size_t edition, const std::vector<bool>& present, std::size_t part) = nullptr;

    bool has_gpus() const { return !parts.front().card; }
};

const std::vector<Model>& all_models();

} // namespace rdmaname::exhaustive
