// What a {gpu} line makes of the devices that reach it. The PCI tree gives the numbers, and the record wins over it.
#pragma once

#include "naming/state.h"
#include "rules/rule.h"

#include <map>
#include <set>

namespace rdmaname {

struct GpuCandidate {
    const Device* device = nullptr;
    const Assignment* known = nullptr; // that it has settled with, or that is reserved for it
};

// Devices go by the kernel's index. Each candidate is in one of the first three.
struct GpuLine {
    const Rule* rule = nullptr;
    std::map<std::uint32_t, std::string> names{};
    std::set<std::uint32_t> refused{};   // their numbers are in doubt, and they do not go on to the next line
    std::set<std::uint32_t> passed_on{}; // they do
    GpuPairing pairing{};
    bool has_odd_count = false;                 // of GPUs: it is not one of `gpus=`
    std::map<std::string, PciAddress> held{};   // the names that are settled or reserved under this line
    std::map<std::string, PciAddress> rivals{}; // spare cards that the tree alone would give one of those

    bool is_inert() const { return !pairing.is_paired() && held.empty(); }
    bool has_candidates() const { return !names.empty() || !refused.empty() || !passed_on.empty(); }
    bool is_candidate(std::uint32_t index) const {
        return names.contains(index) || refused.contains(index) || passed_on.contains(index);
    }
    std::string name_of(GpuSlot slot) const { return rule->name.render({.slot = slot}); }
    // In a group that lacks a card the tree no longer tells the GPUs of the others, but their recorded names do.
    std::optional<unsigned> recorded_gpu(const Device& device) const;
};

GpuLine follow_gpu_line(const Rule& rule, const std::vector<GpuCandidate>& candidates, const State& state,
                        const Rules& rules, const Host& host);

} // namespace rdmaname
