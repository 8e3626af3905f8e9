#include "naming/matching.h"

#include "naming/pairing.h"

#include <algorithm>

namespace rdmaname {
namespace {

// For each device, the assignment that it has settled with, or else the one that is reserved for its card.
std::vector<const Assignment*> known_assignments(const State& state) {
    std::vector<const Entry*> entries;
    for (const auto& reservation : state.reservations)
        if (reservation.entry.card.kind == Kind::physical)
            entries.push_back(&reservation.entry);
    std::ranges::stable_sort(entries,
                             [](const Entry* a, const Entry* b) { return std::is_lt(pci_order(a->card, b->card)); });
    std::vector<const Card*> reserved(entries.size());
    std::ranges::transform(entries, reserved.begin(), [](const Entry* entry) { return &entry->card; });

    std::vector<const Assignment*> known(state.devices.size());
    std::vector<std::size_t> open;
    std::vector<const Card*> cards;
    for (std::size_t d = 0; d < known.size(); d++) {
        const DeviceState& tracked = state.devices[d];
        if (tracked.settled && tracked.assignment) {
            known[d] = &*tracked.assignment;
        } else if (tracked.device.card.kind == Kind::physical && !tracked.device.sub_device) {
            open.push_back(d);
            cards.push_back(&tracked.device.card);
        }
    }
    const Pairs pairs = pair_by_identity(cards, reserved);
    for (std::size_t i = 0; i < pairs.size(); i++)
        if (const auto e = pairs[i])
            known[open[i]] = &entries[*e]->assignment;
    return known;
}

} // namespace

const GpuLine* Matching::gpu_line(const Rule* rule) const {
    const auto found = std::ranges::find(gpu_lines, rule, &GpuLine::rule);
    return found == gpu_lines.end() ? nullptr : &*found;
}

const std::string* Matching::gpu_name(std::size_t d, const State& state) const {
    const GpuLine* line = gpu_line(matches[d]);
    const std::uint32_t index = state.devices[d].device.index;
    return line && line->names.contains(index) ? &line->names.at(index) : nullptr;
}

bool Matching::is_inert(const Rule& rule, const Machine& machine) const {
    const GpuLine* line = gpu_line(&rule);
    return line ? line->is_inert() : rule.inert(machine);
}

Matching match_devices(const State& state, const Rules& rules, const Host& host) {
    Matching matching;
    Matches& matches = matching.matches;
    matches.reserve(state.devices.size());
    for (const auto& tracked : state.devices)
        matches.push_back(tracked.device.sub_device ? nullptr : rules.match(tracked.device.card, host.machine));
    if (!rules.has_gpu_line(host.machine))
        return matching;

    const auto known = known_assignments(state);
    for (const auto& rule : rules.lines) {
        if (!rule.follows_gpus() || rule.inert(host.machine))
            continue;
        std::vector<GpuCandidate> candidates;
        for (std::size_t d = 0; d < matches.size(); d++)
            if (matches[d] == &rule)
                candidates.push_back({&state.devices[d].device, known[d]});
        const GpuLine& line = matching.gpu_lines.emplace_back(follow_gpu_line(rule, candidates, state, rules, host));
        for (std::size_t d = 0; d < matches.size(); d++)
            if (const Device& device = state.devices[d].device; line.passed_on.contains(device.index))
                matches[d] = rules.match(device.card, host.machine, &rule);
    }
    return matching;
}

} // namespace rdmaname
