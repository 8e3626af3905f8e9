// Each GPU should have its adapter, and each adapter its GPU.
#include "model/text.h"
#include "naming/demands.h"

#include <algorithm>

namespace rdmaname {
namespace {

// The devices that have no GPU where the others have theirs.
std::vector<std::string> orphans_of(const GpuLine& line, const State& state) {
    std::set<PciAddress> spares;
    for (const auto& group : line.pairing.groups)
        spares.insert(group.spares.begin(), group.spares.end());
    std::vector<std::string> orphans;
    for (const auto& tracked : state.devices)
        if (const Device& device = tracked.device; line.pairing.is_paired() && line.names.contains(device.index) &&
                                                   !line.pairing.seat_of(*device.card.pci) &&
                                                   !spares.contains(*device.card.pci))
            orphans.push_back(line.names.at(device.index));
    return orphans;
}

Demand missing_gpu(const GpuLine& line, const State& state, std::size_t present) {
    const auto orphans = orphans_of(line, state);
    const std::size_t before = state.gpus.value_or(0);
    Finding finding{Code::missing, Severity::error, orphans.size() == 1 ? orphans.front() : ""};
    finding.message = (orphans.empty() ? "a GPU" : "the GPU of " + list_in_words(orphans)) +
                      " is missing: this machine has " + count_of(present, "GPU") +
                      (present < before ? ", and had " + std::to_string(before)
                                        : ", and " + line.rule->name.pattern() + " needs " +
                                              list_in_words(numbers_as_text(line.rule->gpu_counts), "or"));
    finding.fix = "Look for the GPU in lspci and dmesg.";
    if (!line.has_odd_count) {
        finding.fix.advice += " If it is gone for good, run 'rdmaname accept'.";
        return {line.rule, finding};
    }
    if (line.refused.empty())
        return {line.rule, finding, {count_of(present, "GPU")}};
    finding.message += ", so no adapter is named after its GPU";
    finding.fix.advice += " If this type of machine has " + std::to_string(present) +
                          ", add gpus=" + std::to_string(present) + " to " + line.rule->origin +
                          " and run 'rdmaname apply'.";
    return {line.rule, finding};
}

Demand missing_card(const GpuLine& line, const GpuGroup& group, const std::set<std::string>& given,
                    const std::set<PciAddress>& refused, const Host& host) {
    Demand demand{line.rule, {Code::missing, Severity::error}};
    std::vector<std::string> names;
    std::vector<std::string> gpus;
    for (const GpuSlot slot : group.wanted) {
        const std::string name = line.name_of(slot);
        const std::string gpu = "GPU " + std::to_string(slot.gpu) + " (" + host.topology.gpus[slot.gpu].pci.str() + ")";
        if (given.contains(name) || contains(names, name))
            continue;
        names.push_back(name);
        demand.absent.push_back({name, std::nullopt, line.rule->origin});
        if (!contains(gpus, gpu))
            gpus.push_back(gpu);
    }
    const bool is_in_doubt = std::ranges::any_of(group.kept, [&](const PciAddress& f) { return refused.contains(f); });
    Finding& finding = demand.finding;
    finding.device = names.size() == 1 ? names.front() : "";
    finding.message = list_in_words(names, is_in_doubt ? "or" : "and") +
                      (is_in_doubt || names.size() == 1 ? " is" : " are") +
                      " missing: " + list_in_words(gpus, is_in_doubt ? "or" : "and") +
                      (is_in_doubt || gpus.size() == 1 ? " lacks" : " lack") + " an adapter" +
                      (is_in_doubt ? ", and the tree does not tell which, so the others there are not named" : "");
    finding.fix = "Look for the card in lspci, and for the cause in dmesg." +
                  (group.place.empty() ? "" : " It belongs with " + group.place + ".");
    if (is_in_doubt)
        finding.fix.advice +=
            " To do without it, name the others by their addresses; 'rdmaname init' prints such lines.";
    else
        demand.lacks = {host.topology.gpus[group.gpus.front()].pci.str()};
    return demand;
}

void add_missing_cards(Demands& demands, const GpuLine& line, const State& state, const Host& host) {
    std::set<std::string> given;
    for (const auto& [index, name] : line.names)
        given.insert(name);
    std::set<PciAddress> present;
    std::set<PciAddress> refused;
    for (const auto& tracked : state.devices) {
        if (line.is_candidate(tracked.device.index))
            present.insert(tracked.device.card.pci.value());
        if (line.refused.contains(tracked.device.index))
            refused.insert(tracked.device.card.pci.value());
    }
    for (const auto& group : line.pairing.groups)
        if (group.is_short())
            if (Demand demand = missing_card(line, group, given, refused, host); !demand.absent.empty())
                demands.push_back(std::move(demand));
    for (const auto& [function, seat] : line.pairing.seats) {
        const std::string name = line.name_of(seat.slot);
        if (present.contains(function) || given.contains(name) || line.pairing.groups[seat.group].is_short())
            continue;
        Card card;
        card.pci = function;
        demands.push_back(
            {line.rule,
             {Code::missing, Severity::error, name, say_missing(name, card, host), "Look for the cause in dmesg."},
             {host.topology.gpus[line.pairing.groups[seat.group].gpus.front()].pci.str()},
             {{name, function, line.rule->origin}}});
    }
}

} // namespace

Demands unmet_by_gpus(const State& state, const Matching& matching, const Host& host) {
    const std::size_t present = host.topology.gpus.size();
    Demands demands;
    for (const auto& line : matching.gpu_lines) {
        if (line.rule->optional || !line.has_candidates())
            continue;
        if (line.has_odd_count || present < state.gpus.value_or(0))
            demands.push_back(missing_gpu(line, state, present));
        else
            add_missing_cards(demands, line, state, host);
    }
    return demands;
}

} // namespace rdmaname
