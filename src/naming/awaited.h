// What should be here and is not.
#pragma once

#include "model/text.h"
#include "naming/slots.h"

namespace rdmaname {

struct Lack {
    // With what `position` is a position in.
    enum class Kind {
        card,           // Layout::slots
        cards_in_doubt, // the groups of its line
        count,          // Layout::shortfalls
        gpu,            // Layout::gpus
        gpu_count,
        data_direct,
        function, // Host::idle
    };

    Kind kind = Kind::card;
    const Rule* rule = nullptr;
    std::size_t position = 0;
    std::optional<Waiver> waiver{}; // that lifts it; none, if devices would be left without names
    bool is_waived = false;
};

struct Awaited {
    std::vector<Lack> lacks;
    std::set<std::string> patterns; // the counts that are incomplete for those that are not waived
    std::vector<PciFunction> functions;
    std::vector<Waiver> waivers{}; // those that are still needed, each as it now reads

    bool any() const { return contains(lacks, false, &Lack::is_waived); }
};

// Marks the slots that are waived.
Awaited find_awaited(Layout& layout, const State& state, const Rules& rules, const Host& host);

} // namespace rdmaname
