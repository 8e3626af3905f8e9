// How each thing that the machine lacks is told, and what is advised.
#pragma once

#include "model/listing.h"
#include "naming/slots.h"

namespace rdmaname {

struct Lack {
    Finding finding;
    std::optional<Waiver> waiver{};   // none, if devices would be left without names
    std::set<std::string> patterns{}; // the counts that are incomplete for it
    std::vector<MissingDevice> absent{};
    bool is_recorded = false;
    bool is_excess = false; // it is a count that is too high
};

Finding waived_lack(const Lack& lack);
Finding waived_device(const std::string& name);

Lack absent_card(const Slot& slot, const Layout& layout, const State& state, const Host& host);
// The slots of a group of GPUs that has lost a card, and has no record that tells whose.
Lack cards_in_doubt(const GpuLine& line, const GpuGroup& group, const Layout& layout);
// `found` includes the absent cards that have slots.
Lack wrong_count(const Shortfall& shortfall, unsigned found);
Lack absent_gpu(unsigned gpu, const GpuLine& line, const Layout& layout, const Host& host);
Lack wrong_gpu_count(const GpuLine& line, const Layout& layout, const State& state);

} // namespace rdmaname
