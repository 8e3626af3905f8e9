#include "naming/recognition.h"

#include "model/identity.h"
#include "model/text.h"

#include <tuple>

namespace rdmaname {
namespace {

// Devices that have no remembered slot yet, and the slots that they could fill.
struct Candidates {
    std::vector<Slot*> devices;
    std::vector<Slot*> absent;

    Matching matching() const {
        const auto its_card = [](const Slot* slot) { return &slot->card(); };
        return {mapped(devices, its_card), mapped(absent, its_card)};
    }

    void join(const Matching& pairs) const {
        for (std::size_t d = 0; d < devices.size(); d++)
            if (const auto partner = pairs.partner_of(d))
                devices[d]->inherit(*absent[*partner]);
    }

    void join_if(const std::function<bool(const Slot& device, const Slot& absent)>& test) const {
        Matching pairs = matching();
        pairs.pair_if([&](std::size_t d, std::size_t a) {
            return !devices[d]->remembered && absent[a]->remembered && test(*devices[d], *absent[a]);
        });
        join(pairs);
    }
};

bool is_unrecognised(const Slot& slot) {
    return !slot.is_absent() && !slot.settled && !slot.remembered && !slot.device.sub_device;
}

bool is_current(const Memory& memory) {
    return !memory.is_outdated && !memory.has_lapsed;
}

// A name that no rule vouches for must not go to a card of another sort.
bool may_keep_name(const Slot& device, const Slot& absent) {
    return device.card().pci_id == absent.card().pci_id && links_agree(device.card().link, absent.card().link);
}

// The rule that still gives the card that name, or null.
const Rule* rule_behind(const Memory& memory, const Rules& rules, const Machine& machine) {
    const Assignment& old = memory.assignment;
    const Rule* rule = rules.match_as(old.pattern, memory.card, machine);
    return rule && rule->name.pattern() == old.pattern && rules.start_of(*rule, machine) == old.start &&
                   rule->fixed_name(memory.card).value_or(old.name) == old.name
               ? rule
               : nullptr;
}

// Returns the rule of the remembered card.
const Rule* review(Memory& memory, const Rules& rules, const Machine& machine, Mode mode) {
    const Rule* rule = rule_behind(memory, rules, machine);
    // The broken rule may be the one that gave the name.
    if (!rules.errors.empty())
        return rule;
    // Whether a {gpu} rule can number a card anew depends on the PCI tree.
    memory.is_outdated = memory.is_outdated || !rule || (mode == Mode::renumber && !rule->follows_gpus());
    if (memory.is_outdated)
        return rules.match(memory.card, machine);
    Assignment& assignment = memory.assignment;
    assignment.required = rule->requires_card(memory.card);
    std::tie(assignment.rule, assignment.fabric, assignment.altname) = std::tie(rule->id, rule->fabric, rule->altname);
    return rule;
}

// Whether the VM has moved to other hardware. A function whose driver is still at work counts as a present card.
bool has_moved(const State& state, const Candidates& cards, const Matching& pairs, const Host& host) {
    bool is_card_missing = false;
    for (std::size_t a = 0; a < cards.absent.size(); a++)
        if (const Memory& memory = *cards.absent[a]->remembered; memory.assignment.required && !memory.has_lapsed) {
            if (pairs.is_paired(a) || contains(host.deviceless, memory.card.pci, &PciFunction::pci))
                return false;
            is_card_missing = true;
        }
    const auto has_its_slot = [](const Slot* s) { return s->settled ? s->is_required() : s->remembered.has_value(); };
    return is_card_missing && !state.settling.first_done && std::ranges::none_of(state.present(), has_its_slot) &&
           std::ranges::any_of(cards.devices,
                               [](const Slot* s) { return s->rule && s->rule->requires_card(s->card()); });
}

void recognise_in_counts(Plan& plan) {
    std::map<std::tuple<std::string, Kind, bool>, Candidates> counts;
    for (auto& slot : plan.state.slots)
        if (is_unrecognised(slot) && slot.rule && slot.rule->is_count())
            counts[{slot.rule->name.pattern(), slot.card().kind, slot.rule->requires_card(slot.card())}]
                .devices.push_back(&slot);
    for (auto& slot : plan.state.slots) {
        if (!slot.is_absent() || !slot.remembered || slot.remembered->has_lapsed)
            continue;
        // A card whose name is worked out anew belongs to the count of the rule that it has now.
        const Assignment old = slot.remembered->is_outdated && slot.rule ? assignment_by(*slot.rule, "", slot.card())
                                                                         : slot.remembered->assignment;
        const auto count = counts.find({old.pattern, slot.card().kind, old.required});
        if (count != counts.end() &&
            (slot.remembered->is_outdated ? slot.rule && old.required : old.number.has_value()))
            count->second.absent.push_back(&slot);
    }

    for (auto& [key, count] : counts) {
        Matching pairs = count.matching();
        if (const bool is_required = std::get<bool>(key); !is_required) {
            pairs.pair_by_identity();
            count.join(pairs);
            // A new optional card takes a vacant name, so that the record does not grow. A name that was vacated in
            // this boot is the likeliest to be its own.
            std::erase_if(count.absent, [](const Slot* s) { return !s->remembered; });
            std::ranges::sort(count.absent, {}, [](const Slot* s) {
                return std::pair{s->remembered->is_from_record, s->remembered->assignment.number};
            });
            count.join_if([](const Slot&, const Slot&) { return true; });
        } else if (!plan.has_moved) {
            pairs.pair_by_order_or_identity();
            count.join(pairs);
        }
    }
}

} // namespace

void reopen_slots(State& state, const Rules& rules, const Machine& machine, Mode mode) {
    std::vector<Slot> parted;
    for (auto& slot : state.slots) {
        static_cast<SlotPlan&>(slot) = {.previous_name = slot.assignment ? slot.assignment->name : ""};
        if (slot.remembered && !slot.is_absent())
            parted.emplace_back(Slot::of_memory(*slot.remembered)).inherit(slot);
        if (slot.settled && mode >= Mode::apply && rules.errors.empty()) {
            slot.remembered = {slot.entry()};
            slot.settled = false;
        }
        if (!slot.settled)
            slot.assignment.reset();
    }
    std::ranges::move(parted, std::back_inserter(state.slots));
    state.tidy();

    for (auto& slot : state.slots) {
        if (slot.remembered)
            slot.rule = review(*slot.remembered, rules, machine, mode);
        if (!slot.is_absent())
            slot.rule = slot.device.sub_device ? nullptr : rules.match(slot.card(), machine);
    }
}

void recognise_by_identity(Plan& plan, const Rules& rules, const Host& host) {
    std::map<Kind, Candidates> by_kind;
    for (auto& slot : plan.state.slots)
        if (slot.is_absent() || is_unrecognised(slot))
            (slot.is_absent() ? by_kind[slot.card().kind].absent : by_kind[slot.card().kind].devices).push_back(&slot);

    for (const auto& [kind, cards] : by_kind) {
        Matching pairs = cards.matching();
        pairs.pair_by_identity();
        plan.has_moved = plan.has_moved || has_moved(plan.state, cards, pairs, host);
        for (std::size_t d = 0; d < cards.devices.size(); d++) {
            Slot& device = *cards.devices[d];
            const auto partner = pairs.partner_of(d);
            if (!partner)
                continue;
            Slot& absent = *cards.absent[*partner];
            const bool follows_a_rule = device.rule && rules.errors.empty();
            if ((follows_a_rule || may_keep_name(device, absent)) &&
                (!rules.errors.empty() || !is_current(*absent.remembered) ||
                 (device.rule && device.rule->follows_gpus())))
                device.inherit(absent);
        }
        // Under other rules no name tells which card a new one replaces.
        if (plan.has_moved)
            cards.join_if([](const Slot& device, const Slot& absent) {
                return device.rule && device.rule->requires_card(device.card()) && absent.remembered->is_outdated &&
                       absent.remembered->assignment.required;
            });
    }
    plan.state.tidy();
}

void recognise_by_rule(Plan& plan) {
    recognise_in_counts(plan);

    Candidates rest;
    for (auto& slot : plan.state.slots)
        if (is_unrecognised(slot))
            rest.devices.push_back(&slot);
        else if (slot.is_absent() && slot.remembered && is_current(*slot.remembered))
            rest.absent.push_back(&slot);
    std::map<const Slot*, std::string> names;
    for (const Slot* slot : rest.absent.empty() ? std::vector<Slot*>{} : rest.devices)
        names[slot] = slot->rule ? slot->rule->fixed_name(slot->card()).value_or(slot->gpu_name) : "";
    const auto gets_its_name = [&](const Slot& device, const Slot& absent) {
        return names[&device] == absent.remembered->assignment.name;
    };
    rest.join_if([&](const Slot& device, const Slot& absent) {
        return identity_of(device.card(), absent.card()) != Identity::unrelated && gets_its_name(device, absent);
    });
    rest.join_if(gets_its_name);

    // A card that now has another rule, or none, has not gone missing. A {gpu} name belongs to the GPU, and stays.
    rest.join_if([&](const Slot& device, const Slot& absent) {
        const Identity identity = identity_of(device.card(), absent.card());
        const bool guid_tells =
            absent.remembered->assignment.required && device.card().guid.known() && absent.card().guid.known();
        const bool is_its_card = identity == Identity::replaced
                                     ? !guid_tells && device.card().pci_id == absent.card().pci_id
                                     : identity != Identity::unrelated;
        return is_its_card && device.card().kind == absent.card().kind && !plan.gpu_rule(absent.rule) &&
               (device.rule || may_keep_name(device, absent));
    });
    plan.state.tidy();
}

} // namespace rdmaname
