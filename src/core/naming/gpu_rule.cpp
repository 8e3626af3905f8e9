#include "naming/gpu_rule.h"

#include "model/identity.h"
#include "model/text.h"
#include "naming/settling.h"

namespace rdmaname {
namespace {

bool has_endpoint(const std::vector<PciEndpoint>& endpoints, const PciAddress& address) {
    return contains(endpoints, address, &PciEndpoint::pci);
}

// Whether the PCI buses were renumbered, so that the recorded places of the GPUs no longer hold.
bool have_buses_shifted(const State& state) {
    return !state.has_seen_gpus && std::ranges::any_of(state.slots, [](const Slot& s) {
        return s.remembered && s.remembered->assignment.required &&
               identity_of(s.card(), s.remembered->card) == Identity::moved;
    });
}

// If all present GPUs are at their recorded addresses, the other recorded GPUs are known to be absent.
std::vector<PciEndpoint> with_absent_gpus(const std::vector<PciEndpoint>& present, const State& state) {
    const auto is_known = [&](const PciEndpoint& gpu) { return has_endpoint(state.gpus->places, gpu.pci); };
    return state.gpus && present.size() < state.gpus->places.size() && std::ranges::all_of(present, is_known) &&
                   !have_buses_shifted(state)
               ? state.gpus->places
               : present;
}

PciAddress address_of(const Slot& slot) {
    return slot.card().pci.value();
}

// The card's final name, or else the one that it is remembered by, or null.
const Assignment* known_name(const Slot& slot) {
    if (slot.settled)
        return &slot.assignment.value();
    return slot.remembered && !slot.remembered->is_outdated ? &slot.remembered->assignment : nullptr;
}

class GpuRuleFollower {
public:
    GpuRuleFollower(const Rule& rule, Plan& plan, const Rules& rules, const Host& host)
        : rule_{rule}, result_{plan.gpu_rules.emplace_back(GpuRule{&rule})}, plan_{plan}, state_{plan.state},
          rules_{rules}, host_{host} {}

    void follow(Mode mode) {
        for (auto& slot : state_.slots)
            if (!slot.is_absent() && slot.rule == &rule_) {
                candidates_.push_back(&slot);
                result_.candidates.push_back(address_of(slot));
            }
        const bool renumbers = mode == Mode::renumber && rules_.errors.empty();
        pair();
        if (take_out_replacements(renumbers))
            pair();
        if (renumbers) {
            forget_numbers();
            pair();
        }
        for (Slot* slot : candidates_)
            place(*slot);
        for (Slot* slot : absent_)
            if (slot->rule == &rule_)
                place(*slot);

        for (auto& slot : state_.slots)
            if (const std::string name = our_name(slot); !name.empty()) {
                names_.insert(name);
                set_served_gpus(slot, name);
            }
        if (result_.doubts_all_numbers())
            add_slots_of_any_count();
        else
            add_slots_of_tree();
        std::ranges::move(demanded_, std::back_inserter(state_.slots));
        state_.tidy();
    }

private:
    bool is_ours(const Assignment* assignment) const {
        return assignment && assignment->pattern == rule_.name.pattern();
    }

    std::string our_name(const Slot& slot) const {
        if (slot.rule == &rule_ && !slot.gpu_name.empty())
            return slot.gpu_name;
        const Assignment* old = slot.settled      ? &*slot.assignment
                                : slot.remembered ? &slot.remembered->assignment
                                                  : nullptr;
        const bool holds_it = slot.is_absent() ? slot.remembered && !slot.remembered->has_lapsed : !slot.rule;
        return is_ours(old) && holds_it && (slot.rule == &rule_ || !slot.rule) ? old->name : "";
    }

    bool is_reached_by(const Card& card) const {
        const Rule* first = rules_.match(card, host_.machine);
        while (first && first != &rule_ && first->follows_gpus())
            first = rules_.match(card, host_.machine, first);
        return first == &rule_;
    }

    void recall() {
        absent_.clear();
        recorded_.clear();
        for (auto& slot : state_.slots)
            if (slot.is_absent() && slot.remembered && !slot.remembered->has_lapsed && !plan_.has_moved &&
                is_reached_by(slot.card()))
                absent_.push_back(&slot);
        for (const auto* slots : {&candidates_, &absent_})
            for (const Slot* slot : *slots)
                if (is_ours(known_name(*slot)))
                    recorded_.emplace(known_name(*slot)->name, address_of(*slot));
        result_.has_record = !recorded_.empty();
    }

    // Guesses the card of a function without an RDMA device: from the record, or else from a card of the same model, or
    // else from the function alone.
    std::optional<Card> likely_card_at(const PciEndpoint& function) const {
        for (const auto& slot : state_.slots)
            if (slot.remembered && slot.remembered->card.pci == function.pci &&
                slot.remembered->card.pci_id == function.pci_id)
                return slot.remembered->card;
        Card card;
        const auto model =
            std::ranges::find(candidates_, function.pci_id, [](const Slot* s) { return s->card().pci_id; });
        const auto deviceless = std::ranges::find(host_.deviceless, function.pci, &PciFunction::pci);
        if (model != candidates_.end())
            card = (*model)->card();
        else if (candidates_.empty() && deviceless != host_.deviceless.end() && deviceless->infiniband_class)
            card.driver = deviceless->driver;
        else
            return std::nullopt;
        card.pci = function.pci;
        card.pci_id = function.pci_id;
        card.numa_node = function.numa_node;
        card.link = function.link == Link::unknown ? card.link : function.link;
        return card;
    }

    GpuPairing pairing_of(std::vector<PciEndpoint> functions) const {
        for (auto& function : functions)
            function = host_.topology.placed(std::move(function));
        GpuPairing pairing = pair_with_gpus(plan_.gpus, std::move(functions),
                                            {rule_.per_gpu, rule_.name.uses(Placeholder::Source::nth)});

        // If the rule has exactly the devices that it expects, a GPU without a card has none by design.
        const auto lag_members = std::ranges::count_if(candidates_, [&](const Slot* slot) {
            return slot->device.presence == Presence::lag_member && pairing.seat_of(address_of(*slot));
        });
        if (rule_.expect == std::vector{static_cast<unsigned>(std::ssize(pairing.seats) - lag_members)})
            for (auto& group : pairing.groups)
                group.wanted.clear();
        return pairing;
    }

    // A card that is absent, or whose driver is late or has failed, keeps its place, or its neighbour would move up.
    void pair() {
        recall();
        auto functions = mapped(candidates_, [](const Slot* slot) { return slot->device.endpoint(); });
        std::vector<PciEndpoint> accepted;
        for (const auto& function : host_.topology.deviceless)
            if (const auto card = likely_card_at(function); card && is_reached_by(*card))
                (contains(state_.accepted_deviceless, function.pci) ? accepted : functions).push_back(function);
        for (const Slot* slot : absent_)
            functions.push_back(slot->device.endpoint());
        result_.has_cards = !functions.empty();

        const GpuPairing& pairing = result_.pairing = pairing_of(functions);
        // A function accepted as having no RDMA device gives up its place, unless a GPU would then have no card.
        const auto has_another_rule = [&](const Slot* s) { return known_name(*s) && !is_ours(known_name(*s)); };
        const bool has_yielded = !candidates_.empty() && std::ranges::all_of(candidates_, has_another_rule);
        if (!accepted.empty() &&
            (pairing.is_paired() ? std::ranges::any_of(pairing.groups, &GpuGroup::is_short) : !has_yielded)) {
            append(functions, accepted);
            result_.pairing = pairing_of(functions);
        }
        result_.place_doubt = result_.is_inapplicable() ? "" : host_.topology.doubt_about(functions);
        const std::size_t gpus = plan_.gpus.size();
        result_.has_ambiguous_gpu_count = (pairing.is_paired() && !contains(rule_.gpu_counts, gpus)) ||
                                          (!result_.is_inapplicable() && state_.gpus && gpus < state_.gpus->count);
        result_.has_unplaced_card = std::ranges::any_of(absent_, [&](const Slot* slot) {
            return is_ours(known_name(*slot)) && !pairing.seat_of(address_of(*slot));
        });
    }

    // Whether the tree has a name for the card, and the record gives no other card a name of one of its functions.
    bool has_free_seat(const PciAddress& pci) const {
        return result_.pairing.seat_of(pci) &&
               std::ranges::none_of(result_.pairing.group_of(pci)->kept, [&](const PciAddress& function) {
                   const auto holder = on_one_card(function, pci)
                                           ? recorded_.find(result_.name_of(result_.pairing.seats.at(function).number))
                                           : recorded_.end();
                   return holder != recorded_.end() && !on_one_card(holder->second, pci);
               });
    }

    // The absent card of the same GPU group that this new card may replace. Null if the new card is a known spare.
    Slot* may_replace(const Slot& slot) const {
        const GpuGroup* group = result_.pairing.group_of(address_of(slot));
        const auto found = std::ranges::find_if(absent_, [&](const Slot* absent) {
            return absent->remembered && !absent->newcomer && result_.pairing.group_of(address_of(*absent)) == group &&
                   (known_name(*absent) ? is_ours(known_name(*absent)) : !absent->remembered->assignment.gpus.empty());
        });
        return group && !slot.remembered && slot.previous_name.empty() && found != absent_.end() ? *found : nullptr;
    }

    // An outdated name holds no seat, so an absent card and its replacement would take two, and push their neighbours
    // along. One of them leaves the pairing. Returns whether any did.
    bool take_out_replacements(bool renumbers) {
        bool found = false;
        for (Slot* slot : candidates_) {
            const PciAddress pci = address_of(*slot);
            Slot* absent = may_replace(*slot);
            if (!absent || known_name(*absent) || result_.pairing.group_of(pci)->spares.empty())
                continue;
            found = true;
            if (renumbers && result_.is_sure_of(pci)) {
                absent->remembered.reset();
            } else {
                absent->newcomer = pci;
                slot->rule = nullptr;
            }
        }
        std::erase_if(candidates_, [](const Slot* slot) { return !slot->rule; });
        return found;
    }

    void forget_numbers() {
        for (const Slot* slot : candidates_)
            if (result_.is_sure_of(address_of(*slot)) && !has_free_seat(address_of(*slot)))
                if (Slot* absent = may_replace(*slot))
                    absent->remembered.reset();
        for (const auto* slots : {&candidates_, &absent_})
            for (Slot* slot : *slots)
                if (slot->remembered && result_.is_sure_of(address_of(*slot)))
                    slot->remembered->is_outdated = true;
    }

    // A card that may be either a GPU's own or a spare gets no rule, since the next rule would make it a spare for
    // good.
    void place(Slot& slot) {
        const Rule* next = rules_.match(slot.card(), host_.machine, &rule_);
        const PciAddress pci = address_of(slot);
        const GpuGroup* group = result_.pairing.group_of(pci);
        const GpuSeat* seat = result_.pairing.seat_of(pci);
        const Assignment* known = known_name(slot);
        const auto is_recorded = [&](GpuNumber number) { return recorded_.contains(result_.name_of(number)); };
        if (is_ours(known)) {
            slot.gpu_name = known->name;
        } else if (result_.doubts_all_numbers()) {
            const bool is_named_by_next =
                next && slot.remembered && slot.remembered->assignment.pattern == next->name.pattern();
            slot.is_ambiguous = !known && !is_named_by_next;
            if (!slot.is_ambiguous)
                slot.rule = next;
            else if (result_.has_record)
                slot.rule = nullptr;
        } else if (seat && group->is_short()) {
            slot.is_ambiguous = !known && !std::ranges::all_of(group->wanted, is_recorded);
            if (!slot.is_ambiguous)
                slot.rule = next;
        } else if (has_free_seat(pci)) {
            slot.gpu_name = result_.name_of(seat->number);
        } else if (Slot* absent = may_replace(slot)) {
            absent->newcomer = pci;
            slot.rule = nullptr;
        } else {
            slot.rule = next;
        }
    }

    // Null if a slot has that name already.
    Slot* demand(GpuNumber number, std::optional<PciAddress> place) {
        std::string name = result_.name_of(number);
        if (!names_.insert(name).second)
            return nullptr;
        Slot& slot = demanded_.emplace_back(Slot::of_demand(rule_, name, place));
        slot.gpus = {number.gpu};
        if (place)
            set_served_gpus(slot, name);
        return &slot;
    }

    // Reserves the names of a fully populated host, so that no count takes one of them meanwhile.
    void add_slots_of_any_count() {
        const auto next = std::ranges::lower_bound(rule_.gpu_counts, plan_.gpus.size());
        const auto gpus = next == rule_.gpu_counts.end() ? static_cast<unsigned>(plan_.gpus.size()) : *next;
        for (unsigned gpu = 0; gpu < gpus; gpu++)
            for (unsigned nth = 0; nth < rule_.per_gpu; nth++)
                if (Slot* slot = demand({gpu, nth}, std::nullopt)) {
                    slot->assignment->required = false;
                    slot->is_ambiguous = true;
                    slot->gpus.clear();
                }
    }

    void add_slots_of_tree() {
        for (const auto& group : result_.pairing.groups) {
            const bool is_ambiguous = std::ranges::any_of(candidates_, [&](const Slot* slot) {
                return slot->is_ambiguous && slot->rule == &rule_ && contains(group.kept, address_of(*slot));
            });
            for (const GpuNumber number : group.wanted)
                if (Slot* slot = demand(number, std::nullopt))
                    slot->is_ambiguous = is_ambiguous;
        }
        // While a recorded card is absent, a card that has another name than the tree's may only have moved up.
        for (const auto& [function, seat] : result_.pairing.seats)
            if (!result_.pairing.groups[seat.group].is_short() &&
                (absent_.empty() || has_endpoint(host_.topology.deviceless, function)))
                demand(seat.number, function);
    }

    std::vector<unsigned> gpu_in_name(const std::string& name) const {
        for (unsigned nth = 0; nth <= candidates_.size() + absent_.size(); nth++)
            for (unsigned gpu = 0; gpu < plan_.gpus.size(); gpu++)
                if (result_.name_of({gpu, nth}) == name)
                    return {gpu};
        return {};
    }

    // Where the PCI tree is complete it decides which GPUs a card serves, whatever the name says.
    void set_served_gpus(Slot& slot, const std::string& name) const {
        const PciAddress pci = address_of(slot);
        const GpuGroup* group = result_.pairing.group_of(pci);
        const GpuSeat* seat = result_.pairing.seat_of(pci);
        if (result_.doubts_all_numbers())
            slot.gpus = group ? group->gpus : std::vector<unsigned>{};
        else if (seat && ((host_.topology.data_direct_of(pci) && group->gpus.size() == 1) ||
                          (result_.is_sure_of(pci) && (absent_.empty() || result_.name_of(seat->number) == name))))
            slot.gpus = seat->serves;
        else
            slot.gpus = gpu_in_name(name);
        const auto is_there = [&](unsigned gpu) { return has_endpoint(host_.topology.gpus, plan_.gpus[gpu].pci); };
        if (slot.remembered && slot.rule)
            slot.is_demanded =
                std::ranges::any_of(slot.gpus, is_there) || !rule_.is_usual_gpu_count(host_.topology.gpus.size());
    }

    const Rule& rule_;
    GpuRule& result_;
    Plan& plan_;
    State& state_;
    const Rules& rules_;
    const Host& host_;
    std::vector<Slot*> candidates_;
    std::vector<Slot*> absent_;                  // the remembered cards that would reach the rule
    std::map<std::string, PciAddress> recorded_; // the final or remembered names of both lists under this rule
    std::set<std::string> names_;                // the names that have a slot
    std::vector<Slot> demanded_;
};

} // namespace

bool GpuRule::has_candidate(const Slot& slot) const {
    return !slot.is_absent() && slot.card().kind == Kind::physical && !slot.device.sub_device &&
           contains(candidates, slot.card().pci);
}

std::vector<const Slot*> GpuRule::candidates_in(const State& state) const {
    return filtered(state.present(), [&](const Slot* slot) { return has_candidate(*slot); });
}

std::vector<const Slot*> GpuRule::ambiguous_in(const GpuGroup& group, const State& state) const {
    std::vector<const Slot*> found;
    for (const auto& slot : state.slots)
        if (slot.is_ambiguous && slot.is_absent() && !slot.remembered && slot.rule == rule && !slot.gpus.empty() &&
            contains(group.gpus, slot.gpus.front()))
            found.push_back(&slot);
    return found;
}

bool GpuRule::is_sure_of(const PciAddress& function) const {
    const GpuGroup* group = pairing.group_of(function);
    return !doubts_all_numbers() && !has_unplaced_card && !(group && group->is_short());
}

void follow_gpu_rules(Plan& plan, const Rules& rules, const Host& host, Mode mode) {
    if (plan.state.gpus || rules.has_gpu_rule(host.machine) || rules.has_serves())
        plan.gpus = with_absent_gpus(host.topology.gpus, plan.state);
    for (const auto& rule : rules.list)
        if (rule.follows_gpus() && !rule.is_inapplicable(host.machine))
            GpuRuleFollower{rule, plan, rules, host}.follow(mode);
}

void note_gpus(Plan& plan, const Rules& rules, const Host& host, Time now) {
    State& state = plan.state;
    const auto& gpus = host.topology.gpus;
    bool has_names_without_rule = !rules.errors.empty();
    for (auto& slot : state.slots) {
        has_names_without_rule =
            has_names_without_rule || (slot.assignment && !slot.rule && !slot.assignment->gpus.empty());
        if (!slot.assignment || !slot.rule || plan.gpus.empty() || !rules.errors.empty())
            continue;
        const bool by_serves = slot.card().pci && slot.rule->can_serve(plan.gpus.size()) && !slot.rule->serves.empty();
        slot.assignment->gpus = by_serves ? slot.rule->gpus_served_at(address_of(slot)) : slot.gpus;
    }

    auto& known = state.gpus;
    if (plan.gpu_rules.empty() && !(known && has_names_without_rule)) {
        known.reset();
        return;
    }
    if (known && gpus.size() > known->count)
        note_required_arrival(state.settling, now);
    const auto dma_functions = static_cast<unsigned>(host.topology.dma_functions.size());
    if (std::exchange(state.dma_functions, dma_functions) < dma_functions && !state.settling.done())
        note_required_arrival(state.settling, now);
    if (!known || gpus.size() >= known->places.size() || have_buses_shifted(state)) {
        known = {std::max(known ? known->count : 0, static_cast<unsigned>(gpus.size())), gpus};
        state.has_seen_gpus = true;
    }
}

} // namespace rdmaname
