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

// Such as a display adapter, which would be counted with the others.
const PciEndpoint* lone_other_model(const std::vector<PciEndpoint>& gpus) {
    std::map<std::string_view, std::size_t> counts;
    for (const auto& gpu : gpus)
        counts[gpu.pci_id]++;
    const auto lone = std::ranges::find_if(gpus, [&](const PciEndpoint& gpu) { return counts[gpu.pci_id] == 1; });
    return counts.size() == 2 && gpus.size() > 2 && lone != gpus.end() ? &*lone : nullptr;
}

Demand missing_gpu(const GpuLine& line, const State& state, const std::vector<PciEndpoint>& gpus) {
    const std::size_t present = gpus.size();
    const auto orphans = orphans_of(line, state);
    const std::size_t before = state.gpus.value_or(0);
    Finding finding{Code::missing, Severity::error, orphans.size() == 1 ? orphans.front() : ""};
    finding.message = (orphans.empty() ? "a GPU" : "the GPU of " + list_in_words(orphans)) +
                      " is missing: this machine has " + count_of(present, "GPU") +
                      (present < before ? ", and had " + std::to_string(before)
                                        : ", and " + line.rule->name.pattern() + " needs " +
                                              list_in_words(numbers_as_text(line.rule->gpu_counts), "or"));
    finding.fix = "Look for the GPU in lspci and dmesg.";
    const PciEndpoint* other =
        line.has_odd_count && contains(line.rule->gpu_counts, present - 1) ? lone_other_model(gpus) : nullptr;
    if (other) {
        finding.message = "a GPU of another model, " + other->pci.str() + " (" + printable(other->pci_id) +
                          "), makes " + count_of(present, "GPU") + " and puts their numbers in doubt";
        finding.fix = "Name the adapters by their addresses; 'rdmaname init' prints such lines.";
    }
    if (!line.has_odd_count) {
        finding.fix.advice += " If it is gone for good, run 'rdmaname accept'.";
        return {line.rule, finding};
    }
    if (line.refused.empty())
        return {line.rule, finding, {count_of(present, "GPU")}};
    finding.message += ", so no adapter is named after its GPU";
    if (!other)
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
    if (group.cards == 0)
        finding.fix.advice +=
            " If this type of machine has no card there, add 'optional' to " + line.rule->origin + ".";
    if (is_in_doubt)
        finding.fix.advice +=
            " To do without it, name the others by their addresses; 'rdmaname init' prints such lines.";
    else
        demand.lacks = {host.topology.gpus[group.gpus.front()].pci.str()};
    return demand;
}

// As after a first boot with half the GPUs.
Demand misrecorded(const GpuLine& line, const std::string& name, const PciAddress& function) {
    return {
        line.rule,
        {Code::missing, Severity::error, name,
         name + " is missing: the card for it at " + function.str() + " has another name, from a boot with other GPUs",
         "Run 'rdmaname apply --renumber' while no job runs."}};
}

void add_missing_cards(Demands& demands, const GpuLine& line, const State& state, const Host& host) {
    std::set<std::string> given;
    for (const auto& [index, name] : line.names)
        given.insert(name);
    const bool all_held_are_here =
        std::ranges::all_of(line.held, [&](const auto& held) { return given.contains(held.first); });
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
        if (given.contains(name) || line.pairing.groups[seat.group].is_short())
            continue;
        if (present.contains(function)) {
            if (all_held_are_here)
                demands.push_back(misrecorded(line, name, function));
            continue;
        }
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
            demands.push_back(missing_gpu(line, state, host.topology.gpus));
        else
            add_missing_cards(demands, line, state, host);
    }
    return demands;
}

} // namespace rdmaname
