#include "naming/gpu_line.h"

#include "model/text.h"

#include <algorithm>

namespace rdmaname {
namespace {

bool reaches(const Rule& rule, const Card& card, const Rules& rules, const Machine& machine) {
    const Rule* first = rules.match(card, machine);
    while (first && first != &rule && first->follows_gpus())
        first = rules.match(card, machine, first);
    return first == &rule;
}

// A card whose driver is late or has failed keeps its place, or its neighbour would move up.
std::vector<PciEndpoint> functions_to_pair(const Rule& rule, const std::vector<GpuCandidate>& candidates,
                                           const State& state, const Rules& rules, const Host& host) {
    std::vector<PciEndpoint> functions;
    std::map<std::string_view, const Card*> models;
    for (const auto& candidate : candidates) {
        functions.push_back(candidate.device->endpoint());
        models.emplace(candidate.device->card.pci_id, &candidate.device->card);
    }
    for (const auto& function : host.topology.vacant) {
        const auto model = models.find(function.pci_id);
        if (model == models.end() || contains(state.accepted_idle, function.pci))
            continue;
        Card card = *model->second;
        card.pci = function.pci;
        card.numa_node = function.numa_node;
        card.link = function.link == Link::unknown ? card.link : function.link;
        if (reaches(rule, card, rules, host.machine))
            functions.push_back(function);
    }
    return functions;
}

void add_held_names(GpuLine& line, const State& state, const Machine& machine) {
    const auto add = [&](const Card& card, const Assignment& assignment) {
        if (assignment.pattern == line.rule->name.pattern() && line.rule->fits(card, machine))
            line.held.emplace(assignment.name, card.pci.value());
    };
    for (const auto& reservation : state.reservations)
        add(reservation.entry.card, reservation.entry.assignment);
    for (const auto& tracked : state.devices)
        if (tracked.settled && tracked.assignment)
            add(tracked.device.card, *tracked.assignment);
}

bool is_known_here(const GpuLine& line, const GpuCandidate& candidate) {
    return candidate.known && candidate.known->pattern == line.rule->name.pattern();
}

// As when a VM moves to another host: as many cards as were recorded, and none with a known address or GUID.
bool are_all_new(const GpuLine& line, const std::vector<GpuCandidate>& candidates) {
    const auto is_new_and_kept = [&](const GpuCandidate& c) {
        return !c.known && line.pairing.seat_of(c.device->card.pci.value());
    };
    return std::ranges::none_of(candidates, [&](const GpuCandidate& c) { return is_known_here(line, c); }) &&
           std::ranges::count_if(candidates, is_new_and_kept) == std::ssize(line.held);
}

// Of the names that the tree gives to the functions of this card, one that another card holds.
std::optional<std::string> name_of_another(const GpuLine& line, const GpuGroup& group, const PciAddress& pci) {
    for (const auto& function : group.kept) {
        const auto held = on_one_card(function, pci)
                              ? line.held.find(line.name_of(line.pairing.seats.at(function).slot))
                              : line.held.end();
        if (held != line.held.end() && !on_one_card(held->second, pci))
            return held->first;
    }
    return std::nullopt;
}

void decide(GpuLine& line, const GpuCandidate& candidate) {
    const std::uint32_t index = candidate.device->index;
    const PciAddress pci = candidate.device->card.pci.value();
    // A card is sure to be a spare if it is known under another line, or if all names that it could have are taken.
    const auto refuse_unless_spare = [&](bool names_are_taken) {
        (candidate.known || names_are_taken ? line.passed_on : line.refused).insert(index);
    };
    const GpuSeat* seat = line.pairing.seat_of(pci);
    if (is_known_here(line, candidate)) {
        line.names.emplace(index, candidate.known->name);
    } else if (line.has_odd_count) {
        refuse_unless_spare(!line.held.empty());
    } else if (!seat) {
        line.passed_on.insert(index);
    } else if (const GpuGroup& group = line.pairing.groups[seat->group]; group.is_short()) {
        refuse_unless_spare(
            std::ranges::all_of(group.wanted, [&](GpuSlot slot) { return line.held.contains(line.name_of(slot)); }));
    } else if (const auto taken = name_of_another(line, group, pci)) {
        line.passed_on.insert(index);
        line.rivals.emplace(*taken, pci);
    } else {
        line.names.emplace(index, line.name_of(seat->slot));
    }
}

} // namespace

std::optional<unsigned> GpuLine::recorded_gpu(const Device& device) const {
    const auto name = names.find(device.index);
    const GpuSeat* seat = name == names.end() ? nullptr : pairing.seat_of(device.card.pci.value());
    if (!seat)
        return std::nullopt;
    for (const GpuSlot slot : pairing.groups[seat->group].wanted)
        if (name_of(slot) == name->second)
            return slot.gpu;
    return std::nullopt;
}

GpuLine follow_gpu_line(const Rule& rule, const std::vector<GpuCandidate>& candidates, const State& state,
                        const Rules& rules, const Host& host) {
    GpuLine line{&rule};
    line.pairing = pair_with_gpus(host.topology.gpus, functions_to_pair(rule, candidates, state, rules, host),
                                  {rule.per_gpu, rule.name.uses(Placeholder::Source::nth)});
    line.has_odd_count = line.pairing.is_paired() && !contains(rule.gpu_counts, host.topology.gpus.size());
    add_held_names(line, state, host.machine);
    if (are_all_new(line, candidates))
        line.held.clear();
    for (const auto& candidate : candidates)
        decide(line, candidate);
    return line;
}

} // namespace rdmaname
