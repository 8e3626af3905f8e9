#include "admin/advice.h"

#include "model/driver_table.h"
#include "model/text.h"
#include "verdict/missing.h"
#include "verdict/names.h"

namespace rdmaname {
namespace {

// A machine without NVSwitches, or with them at other addresses, would number its rails otherwise.
void add_mixed_counts(Findings& findings, const State& state) {
    std::map<std::string, std::vector<const Slot*>> internal;
    std::set<std::string> others;
    for (const auto& slot : state.slots) {
        if (slot.is_absent() || !slot.is_named_by_us() || !slot.assignment->number)
            continue;
        if (slot.device.card.internal)
            internal[slot.assignment->pattern].push_back(&slot);
        else
            others.insert(slot.assignment->pattern);
    }
    for (const auto& [pattern, slots] : internal)
        if (others.contains(pattern))
            findings.push_back({Code::internal, Severity::warning, slots.front()->assignment->name,
                                slots.front()->assignment->rule.str() + ": " + pattern + " counts " +
                                    count_of(slots.size(), "internal function") +
                                    ", leading only to this machine's NVSwitches, among other adapters",
                                "Add internal=no to the rule, and run 'rdmaname apply --renumber' while no job runs." +
                                    (slots.front()->rule ? where_to_edit(*slots.front()->rule) : "")});
}

void add_deferred_renames(Findings& findings, const State& state) {
    for (const auto& slot : state.slots)
        if (slot.device.presence == Presence::in_other_netns && slot.is_named_by_us() && !slot.has_assigned_name())
            findings.push_back(
                {Code::pending, Severity::warning, slot.device.name,
                 printable(slot.device.name) + " is in another network namespace, and cannot be renamed there",
                 "It becomes " + slot.assignment->name + " when it is back."});
}

// Warns once for each rule. `check` sees the problem only if the rule names the driver.
void add_needed_kernel_names(Findings& findings, const State& state) {
    std::set<const Rule*> reported;
    for (const auto& slot : state.slots)
        if (const auto what = needs_kernel_name(slot.device.card.driver);
            !slot.is_absent() && slot.is_named_by_us() && !what.empty() &&
            !DeviceName::is_kernel_name(slot.assignment->name) && reported.insert(slot.rule).second)
            findings.push_back({Code::name_prefix, Severity::warning, slot.device.name,
                                fmt::format("{} renames {}, {}", slot.origin(), described(slot), what),
                                "Put the rule 'keep driver=" + slot.device.card.driver + "' before it."});
}

// Returns a condition that all kept cards meet and no spare does, or else one that excludes the spares' addresses.
std::string condition_against(const std::vector<const Card*>& spares, const std::vector<const Card*>& kept) {
    for (const auto& [key, fact] : {std::pair{"pci_id", &Card::pci_id}, std::pair{"board_id", &Card::board_id}}) {
        const std::string value = kept.empty() ? "" : kept.front()->*fact;
        if (!value.empty() && std::ranges::count(kept, value, fact) == std::ssize(kept) &&
            std::ranges::count(spares, value, fact) == 0)
            return spell_condition(key, "=", {value});
    }
    return spell_condition("pci", "!=", mapped(spares, &Card::place));
}

// Returns how many cards of the kept cards' model there are for each GPU, or 0 if they do not divide evenly.
unsigned cards_per_gpu(const std::vector<const Card*>& kept, const std::vector<const Card*>& spares, std::size_t gpus) {
    std::set<PciAddress> cards;
    for (const auto* list : {&kept, &spares})
        for (const Card* card : *list)
            if (!kept.empty() && card->pci_id == kept.front()->pci_id)
                cards.insert(card->pci.value().first_function());
    return cards.size() % gpus == 0 ? static_cast<unsigned>(cards.size() / gpus) : 0;
}

std::optional<Finding> ambiguous_spares_of(const GpuRule& gpu_rule, const Plan& plan) {
    std::vector<const Card*> spares;
    std::vector<const Card*> kept;
    std::vector<std::string> pairs;
    for (const Slot* slot : gpu_rule.candidates_in(plan.state)) {
        const Card& card = slot->card();
        // A lone GPU that loses its card is paired at the next level, with whatever is there.
        const auto& groups = gpu_rule.pairing.groups;
        const GpuGroup* group = groups.size() == 1 ? &groups.front() : gpu_rule.pairing.group_of(card.pci.value());
        if (slot->rule == gpu_rule.rule) {
            kept.push_back(&card);
        } else if (group && (groups.size() == 1 || contains(group->spares, card.pci))) {
            spares.push_back(&card);
            pairs.push_back(card.place() + " beside " +
                            gpu_rule.name_of(gpu_rule.pairing.seat_of(group->kept.back())->number));
        }
    }
    if (spares.empty() || gpu_rule.doubts_all_numbers())
        return std::nullopt;

    if (const unsigned per_gpu = cards_per_gpu(kept, spares, plan.gpus.size()); per_gpu > gpu_rule.rule->per_gpu)
        return Finding{Code::twin, Severity::warning, "",
                       fmt::format("{} takes {} for each GPU, and this machine has {} of that model: {}",
                                   gpu_rule.rule->name.pattern(), count_of(gpu_rule.rule->per_gpu, "adapter"), per_gpu,
                                   list_in_words(pairs) + " would be left out"),
                       fmt::format("If all are rails, give {} per_gpu={}, pci_id={} and {{nth}}; 'rdmaname init' "
                                   "prints such rules. If not, name the others in an earlier rule.",
                                   gpu_rule.rule->id.str(), per_gpu, printable(kept.front()->pci_id))};
    return Finding{Code::twin, Severity::warning, "",
                   gpu_rule.rule->name.pattern() + " also fits left-over adapters: " + list_in_words(pairs) +
                       ". If a GPU's own adapter dies before a record exists, such a one takes its name",
                   "To tell them apart, add " + condition_against(spares, kept) + " to " + gpu_rule.rule->id.str() +
                       ", or name those in an earlier rule."};
}

} // namespace

Findings find_ambiguous_spares(const Plan& plan) {
    Findings findings;
    for (const auto& gpu_rule : plan.gpu_rules)
        if (const auto finding = ambiguous_spares_of(gpu_rule, plan))
            findings.push_back(*finding);
    return findings;
}

Findings advise_on(const Plan& plan, const Machine& machine) {
    Findings findings = find_rules_without_affinity(plan, machine);
    append(findings, find_ambiguous_spares(plan));
    add_mixed_counts(findings, plan.state);
    add_deferred_renames(findings, plan.state);
    add_needed_kernel_names(findings, plan.state);
    return findings;
}

} // namespace rdmaname
