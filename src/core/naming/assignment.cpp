#include "naming/assignment.h"

#include "model/text.h"

#include <unordered_map>
#include <unordered_set>

namespace rdmaname {
namespace {

// Checks a rule's `expect`. Unlike the record, that tells at the first boot which cards are missing.
class ExpectCheck {
public:
    ExpectCheck(const Rule& rule, Plan& plan, const Machine& machine) : rule_{rule}, plan_{plan}, machine_{machine} {
        for (auto& slot : plan.state.slots) {
            const Device& device = slot.device;
            if (slot.is_absent()) {
                if (slot.remembered && !slot.remembered->has_lapsed)
                    absent_.push_back(&slot);
                continue;
            }
            if (slot.rule == &rule && device.presence != Presence::lag_member && rule.expects_card(device.card))
                found_++;
            if (!rule.positions.empty() && device.card.pci && device.card.kind != Kind::sf && !device.sub_device)
                by_address_.emplace(*device.card.pci, &slot);
        }
        // If so many cards are lost that nothing can be paired, the rule must still report them as missing.
        if (const GpuRule* gpu_rule = plan.gpu_rule(&rule); gpu_rule && gpu_rule->is_inapplicable())
            found_ = static_cast<unsigned>(gpu_rule->candidates.size());
    }

    // Returns the slots of the cards that the machine has never had.
    std::vector<Slot> take() && {
        if (rule_.expect.size() > 1 && !rule_.positions.empty())
            check_first_positions();
        else if (!rule_.is_expected(found_))
            check_number();
        return std::move(demanded_);
    }

private:
    void check_number() {
        for (Slot* slot : absent_)
            slot->is_demanded = slot->is_demanded || slot->rule == &rule_;
        std::vector<std::size_t> free;
        for (std::size_t position = 0; position < rule_.positions.size(); position++)
            if (const auto there = by_address_.find(rule_.positions[position]);
                there == by_address_.end() || there->second->rule != &rule_)
                free.push_back(position);
        if (found_ + free.size() == rule_.expect.front())
            for (const std::size_t position : free)
                demand(rule_.name_at(position), rule_.positions[position]);
        else if (rule_.expect == std::vector{1U} && rule_.name.is_plain())
            demand(rule_.name.pattern(), std::nullopt);
        else
            plan_.shortfalls.push_back({.rule = &rule_, .found = found_, .free_positions = free});
    }

    // With a list in `expect`, the cards must occupy the first listed addresses. Those that earlier rules name count
    // too, so the numbers of an earlier count rest on the absent cards as well.
    void check_first_positions() {
        std::vector<bool> filled;
        std::size_t cards = 0;
        std::size_t reach = 0;
        std::set<std::string> patterns;
        for (const auto& address : rule_.positions) {
            const auto there = by_address_.find(address);
            filled.push_back(there != by_address_.end() && rule_.fits(there->second->card(), machine_));
            if (const Rule* owner = filled.back() ? there->second->rule : nullptr;
                owner && (owner == &rule_ || !owner->optional)) {
                cards++;
                reach = filled.size();
                patterns.insert(owner->name.pattern());
            }
        }
        const auto wanted = std::ranges::lower_bound(rule_.expect, reach <= rule_.expect.back() ? reach : cards);
        if (wanted == rule_.expect.end() || *wanted > filled.size()) {
            plan_.shortfalls.push_back({.rule = &rule_, .found = found_});
            return;
        }
        const bool gives_names = reach == 0 || patterns.contains(rule_.name.pattern());
        for (std::size_t position = 0; position < *wanted; position++)
            if (!filled[position])
                demand(gives_names ? rule_.name_at(position) : "", rule_.positions[position])
                    .counts.insert(patterns.begin(), patterns.end());
    }

    // Prefers the card's remembered slot, whose name may come from an earlier rule. What `expect` asks for is required
    // even under `optional`.
    Slot& demand(const std::string& name, std::optional<PciAddress> place) {
        auto known = std::ranges::find_if(
            absent_, [&](const Slot* s) { return s->rule == &rule_ && rule_.fixed_name(s->card()) == name; });
        if (known == absent_.end() && place)
            known = std::ranges::find(absent_, place, [](const Slot* s) { return s->card().pci; });
        Slot& slot = known != absent_.end() ? **known : demanded_.emplace_back(Slot::of_demand(rule_, name, place));
        slot.is_demanded = true;
        if (!slot.assignment && !slot.remembered->is_outdated)
            slot.assignment = slot.remembered->assignment;
        else if (!slot.assignment && slot.rule == &rule_ && !name.empty() && !rule_.requires_card(slot.card()))
            slot.assignment = assignment_by(rule_, name, slot.card());
        if (slot.assignment)
            slot.assignment->required = true;
        return slot;
    }

    const Rule& rule_;
    Plan& plan_;
    const Machine& machine_;
    unsigned found_ = 0;
    std::map<PciAddress, const Slot*> by_address_;
    std::vector<Slot*> absent_;
    std::vector<Slot> demanded_;
};

void add_expected_slots(Plan& plan, const Rules& rules, const Machine& machine) {
    // A mistyped rule does not find its cards, and their slots say what is missing.
    std::set<std::string> orphaned;
    for (const auto& slot : plan.state.slots)
        if (slot.is_orphaned())
            orphaned.insert(slot.assignment->pattern);

    std::vector<Slot> demanded;
    std::set<std::tuple<std::string, std::string, std::optional<PciAddress>>> seen;
    for (const auto& rule : rules.list)
        if (!rule.expect.empty() && !rule.is_inapplicable(machine) && !orphaned.contains(rule.name.pattern()) &&
            !(plan.is_inapplicable(rule, machine) && plan.gpus.empty()))
            for (auto& slot : ExpectCheck{rule, plan, machine}.take())
                if (seen.emplace(rule.name.pattern(), slot.assignment->name, slot.card().pci).second)
                    demanded.push_back(std::move(slot));
    std::ranges::move(demanded, std::back_inserter(plan.state.slots));
    plan.state.tidy();
}

using Source = Placeholder::Source;

bool is_lag_member(const Slot& slot) {
    return slot.device.presence == Presence::lag_member;
}

class NameAssigner {
public:
    NameAssigner(Plan& plan, const Rules& rules, const Machine& machine)
        : plan_{plan}, slots_{plan.state.slots}, rules_{rules}, machine_{machine} {}

    void assign_all() {
        for (auto& slot : slots_)
            if (slot.settled)
                enter(slot);
        for (auto& slot : slots_)
            restore_or_open(slot);
        assign_fixed([](const Slot& slot) { return !slot.rule->name.uses(Source::parent); });
        reserve_names();
        // Parents first: {pf} is the name that they end up with.
        for (const Kind kind : {Kind::physical, Kind::vf, Kind::sf, Kind::software}) {
            assign_fixed([&](const Slot& s) { return s.rule->name.uses(Source::parent) && s.card().kind == kind; });
            for (const auto step : {&NameAssigner::give_number_back, &NameAssigner::give_next_number})
                for (Slot* slot : open_)
                    if (!slot->assignment && slot->rule->is_count() && slot->card().kind == kind)
                        std::invoke(step, this, *slot);
        }
        for (auto& slot : slots_)
            if (slot.is_absent() && slot.remembered && !slot.remembered->has_lapsed)
                look_for_replacement(slot);
        plan_.state.tidy();
    }

private:
    struct Count {
        std::unordered_set<unsigned> used;
        unsigned next = 0;
    };

    void restore_or_open(Slot& slot) {
        const auto& memory = slot.remembered;
        if (slot.assignment || (slot.is_absent() && memory->has_lapsed))
            return;
        if (slot.is_absent() && !memory->is_outdated) {
            slot.assignment = memory->assignment;
        } else if (memory && !rules_.errors.empty() && !owners_.contains(memory->assignment.name)) {
            // A rule with a typo matches nothing, so the valid rules cannot tell which rule a remembered card has.
            slot.assignment = memory->assignment;
            enter(slot);
        } else if (slot.rule && (!slot.is_absent() || (slot.rule->requires_card(slot.card()) && !plan_.has_moved))) {
            // An absent card is named anew with the others, so that it is still missed and they are numbered around it.
            open_.push_back(&slot);
        }
    }

    // Reserves the names that a count must skip. Fixed names have been assigned before.
    void reserve_names() {
        for (auto& slot : slots_) {
            const bool is_orphan = slot.is_orphaned() && !slot.settled && !slot.is_absent();
            if (is_orphan && owners_.contains(slot.assignment->name))
                slot.assignment.reset();
            else if (is_orphan)
                enter(slot);

            if (!slot.is_absent()) {
                if (!slot.is_named_by_us() && (!slot.rule || slot.rule->name.keeps()) && !is_lag_member(slot))
                    unavailable_.insert(slot.device.name);
            } else if (const auto& vacant = slot.assignment; vacant) {
                if (plan_.has_moved && vacant->required && (vacant->number || !slot.is_demanded))
                    continue;
                if (vacant->number)
                    counts_[vacant->pattern].used.insert(*vacant->number);
                if (!vacant->keeps())
                    unavailable_.insert(vacant->name);
            }
        }
    }

    template <typename Filter>
    void assign_fixed(Filter wanted) {
        std::vector<std::pair<Slot*, std::string>> requests;
        for (Slot* slot : open_)
            if (!slot->rule->is_count() && wanted(*slot))
                if (auto name = name_without_count(*slot))
                    requests.emplace_back(slot, std::move(*name));
        // If two cards fit one name, prefer a present card, then the remembered owner, then the current holder.
        std::ranges::stable_sort(requests, {}, [](const auto& request) {
            const auto& [slot, name] = request;
            return std::tuple{slot->is_absent(), !slot->remembered || slot->remembered->assignment.name != name,
                              slot->device.name != name};
        });

        for (const auto& [slot, name] : requests) {
            if (!is_lag_member(*slot) && !slot->is_absent())
                take_from_lag_member(name);
            if (const auto owner = owners_.find(name); owner != owners_.end())
                refuse(*slot, Code::conflict,
                       name + " fits both " + owner->second->card().place() + " and " + slot->card().place(),
                       fix_for_conflict(*slot->rule, *owner->second));
            else
                assign(*slot, name, std::nullopt);
        }
    }

    static Fix fix_for_conflict(const Rule& rule, const Slot& owner) {
        if (owner.assignment->is_orphaned)
            return {"No rule matches the device that has the name any more. To take the name from it, run 'rdmaname "
                    "apply'.",
                    Remedy::apply};
        if (owner.rule && owner.rule != &rule && (rule.follows_gpus() || owner.rule->follows_gpus()))
            return "One has the name from a {gpu} rule. Look in lspci for a missing GPU, which shifts the numbers of "
                   "the others. If none is missing, give the two rules different names.";
        return rule.follows_gpus() ? "Put {nth} in the name, or add a condition that tells them apart; 'rdmaname init' "
                                     "prints such a rule."
                                   : "Add a condition that tells them apart, or put {n} in the name.";
    }

    std::optional<std::string> name_without_count(const Slot& slot) {
        const Rule& rule = *slot.rule;
        if (!rule.follows_gpus()) {
            const auto values = values_for(slot);
            return values ? std::optional{rule.name.render(*values)} : std::nullopt;
        }
        if (!slot.gpu_name.empty())
            return slot.gpu_name;
        // For a rule that is not optional, the `missing` finding reports this.
        if (rule.optional)
            refuse(slot, Code::unnamed, "its GPU's number is ambiguous, since a GPU or an adapter is missing",
                   "'rdmaname plan -v' says which.");
        return std::nullopt;
    }

    // A rule that matches all functions of a card means the bond's device, so a LAG member yields the name.
    void take_from_lag_member(const std::string& name) {
        if (const auto owner = owners_.find(name); owner != owners_.end() && is_lag_member(*owner->second)) {
            owner->second->assignment.reset();
            owner->second->settled = false;
            owners_.erase(owner);
        }
    }

    static std::string name_with(const Slot& slot, NameValues values, unsigned number) {
        values.n = number;
        return slot.rule->name.keeps() ? slot.device.name : slot.rule->name.render(values);
    }

    void give_number_back(Slot& slot) {
        const auto& memory = slot.remembered;
        if (!memory || memory->is_outdated || memory->assignment.pattern != slot.rule->name.pattern())
            return;
        const unsigned number = memory->assignment.number.value_or(0);
        if (const auto values = values_for(slot))
            if (const auto name = name_with(slot, *values, number); slot.rule->name.keeps() || !owners_.contains(name))
                assign(slot, name, number);
    }

    void give_next_number(Slot& slot) {
        const auto values = values_for(slot);
        Count& count = counts_[slot.rule->name.pattern()];
        for (count.next = std::max(count.next, rules_.start_of(*slot.rule, machine_)); values; count.next++) {
            if (count.used.contains(count.next))
                continue;
            const auto name = name_with(slot, *values, count.next);
            if (slot.rule->name.keeps() || (!owners_.contains(name) && !unavailable_.contains(name)))
                return assign(slot, name, count.next);
        }
    }

    std::optional<NameValues> values_for(const Slot& slot) {
        const Rule& rule = *slot.rule;
        const Card& card = slot.card();
        auto values = rule.values_for(card);
        for (const Placeholder* placeholder : rule.name.card_placeholders())
            if (!(card.*placeholder->number)) {
                refuse(slot, Code::unnamed, card.place() + " has no number for " + std::string{placeholder->name},
                       "Add kind=" + std::string{to_string(placeholder->kind)} + " to the rule.");
                return std::nullopt;
            }
        if (!rule.name.uses(Source::parent))
            return values;

        const auto function = card.parent();
        const Slot* parent = find_or_null(slots_, [&](const Slot& s) {
            return function && s.card().pci == function && s.card().kind != Kind::sf && !s.device.sub_device &&
                   !s.is_absent();
        });
        if (!parent) {
            refuse(slot, Code::unnamed, card.place() + " has no parent with an RDMA device, and its name has {pf}",
                   function ? "Load the driver of " + function->str() + "." : "Add kind=vf or kind=sf to the rule.");
            return std::nullopt;
        }
        // While the parent's GPU number is ambiguous, so is the name of its child.
        if (!parent->assignment && parent->rule && parent->rule->follows_gpus() && parent->device.listed())
            return std::nullopt;
        values.pf = parent->is_named_by_us()                   ? parent->assignment->name
                    : parent->displaced != Slot::Displaced::no ? parent->kernel_name
                                                               : parent->device.name;
        if (!values.pf.empty())
            return values;
        refuse(slot, Code::unnamed,
               card.place() + " has {pf} in its name, and its parent " + function->str() +
                   " is a member of a bond and has no name",
               "Add a rule that names the parent. It holds while the parent is bonded too.");
        return std::nullopt;
    }

    void assign(Slot& slot, const std::string& name, std::optional<unsigned> number) {
        const Rule& rule = *slot.rule;
        if (const auto problem = DeviceName::problem(name); problem && !rule.name.keeps())
            return refuse(slot, Code::unnamed,
                          "the name " + quote(name) + " for " + slot.card().place() + " " + *problem,
                          "Choose another name in that rule.");
        slot.assignment = assignment_by(rule, name, slot.card());
        slot.assignment->number = number;
        slot.assignment->start = rules_.start_of(rule, machine_);
        enter(slot);
    }

    void enter(Slot& slot) {
        const Assignment& assignment = slot.assignment.value();
        if (!assignment.keeps())
            owners_.emplace(assignment.name, &slot);
        if (assignment.number) {
            counts_[assignment.pattern].used.insert(*assignment.number);
            by_number_.emplace(std::pair{assignment.pattern, *assignment.number}, &slot);
        }
    }

    Slot* owner_of(const Assignment& assignment) const {
        if (const auto owner = owners_.find(assignment.name); owner != owners_.end() && !assignment.keeps())
            return owner->second;
        const auto owner =
            assignment.number ? by_number_.find({assignment.pattern, *assignment.number}) : by_number_.end();
        return owner == by_number_.end() ? nullptr : owner->second;
    }

    // A card that has got the name of an absent one replaces it.
    void look_for_replacement(Slot& absent) {
        // An absent card that can get no new name is reported missing under its old one.
        if (!absent.assignment && (absent.is_ambiguous || (absent.rule && absent.rule->requires_card(absent.card()))))
            absent.assignment = absent.remembered->assignment;
        Slot* owner = absent.assignment ? owner_of(*absent.assignment) : nullptr;
        if (!owner || owner == &absent)
            return;
        if (!owner->settled && !owner->remembered)
            owner->inherit(absent);
        absent.assignment.reset();
    }

    void refuse(const Slot& slot, Code code, const std::string& cause, const Fix& fix) {
        const std::string& name = slot.device.name;
        if (is_lag_member(slot) || slot.is_absent() || !refused_.insert(&slot).second)
            return;
        plan_.conflicts.push_back({code, error_if(slot.rule->requires_card(slot.card())), name,
                                   printable(name) + " is not renamed: " + cause + " (" + slot.rule->id.str() + ")",
                                   fix});
        unavailable_.insert(name);
    }

    Plan& plan_;
    std::vector<Slot>& slots_;
    const Rules& rules_;
    const Machine& machine_;

    std::vector<Slot*> open_; // the slots that need a name from their rule, in PCI order
    std::unordered_map<std::string, Slot*> owners_;
    std::map<std::pair<std::string, unsigned>, Slot*> by_number_;
    std::unordered_set<std::string> unavailable_; // the names of absent cards, and of devices that we leave alone
    std::map<std::string, Count> counts_;
    std::unordered_set<const Slot*> refused_;
};

} // namespace

void assign_names(Plan& plan, const Rules& rules, const Host& host) {
    add_expected_slots(plan, rules, host.machine);
    NameAssigner{plan, rules, host.machine}.assign_all();
}

} // namespace rdmaname
