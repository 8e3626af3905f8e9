#include "naming/awaited.h"

#include "model/text.h"
#include "naming/presence.h"
#include "naming/waivers.h"

namespace rdmaname {
namespace {

// Whether the waiver is for what `wanted` would waive.
bool is_about(const Waiver& waiver, const Waiver& wanted) {
    if (const auto* card = wanted.as<waived::Card>())
        return waiver.card_or_device() && waiver.card_or_device()->is(card->name, card->place);
    if (const auto* count = wanted.as<waived::Count>(); count && waiver.as<waived::Count>())
        return waiver.pattern == wanted.pattern && waiver.as<waived::Count>()->conditions == count->conditions;
    return wanted.as<waived::GpuCount>() ? waiver.as<waived::GpuCount>() != nullptr : waiver.subject == wanted.subject;
}

// How many devices or GPUs the waiver accepts. 0 unless it is for a count.
unsigned number_in(const Waiver& waiver) {
    if (const auto* count = waiver.as<waived::Count>())
        return count->devices;
    return waiver.as<waived::GpuCount>() ? waiver.as<waived::GpuCount>()->gpus : 0;
}

// Whether the function, once it has a device, is likely to match a rule, as far as that can be told without one.
bool may_bring_required_card(const PciFunction& function, const Rules& rules, const Machine& machine) {
    if (!function.infiniband_class)
        return false;
    Card card = card_of(function);
    card.link = Link::infiniband;
    const auto may_hold = [&](const Condition& c) {
        return c.holds(card, machine) || c.key() == "numa" || (c.key() == "driver" && card.driver.empty());
    };
    return std::ranges::any_of(
        rules.list, [&](const Rule& rule) { return !rule.optional && std::ranges::all_of(rule.conditions, may_hold); });
}

class AwaitedFinder {
public:
    AwaitedFinder(Plan& plan, const Rules& rules, const Host& host)
        : plan_{plan}, state_{plan.state}, rules_{rules}, host_{host}, counts_{std::exchange(plan.shortfalls, {})},
          waivers_{migrated_waivers(plan, rules)} {}

    std::vector<Waiver> find() && {
        add_gpus();
        add_cards();
        add_counts();
        add_deviceless_functions();
        // The planner cannot tell whether a broken device works again, so its waiver stays.
        for (const auto& waiver : waivers_)
            if (waiver.as<waived::Device>())
                keep(waiver);
        return std::move(needed_);
    }

private:
    void keep(const Waiver& waiver) {
        if (!contains(needed_, waiver))
            needed_.push_back(waiver);
    }

    // A count stays waived while it is no further from what is expected than it was.
    bool is_waived(const Waiver& wanted, bool is_excess = false) {
        bool is_excused = false;
        for (const auto& waiver : waivers_) {
            if (!is_about(waiver, wanted))
                continue;
            const bool is_enough =
                is_excess ? number_in(wanted) == number_in(waiver) : number_in(wanted) >= number_in(waiver);
            keep(is_enough && !waiver.as<waived::Device>() ? wanted : waiver);
            is_excused = is_excused || is_enough;
        }
        return is_excused;
    }

    void add(Shortfall shortfall, bool is_excess = false) {
        shortfall.is_waived = shortfall.waiver && is_waived(*shortfall.waiver, is_excess);
        if (!shortfall.is_waived && shortfall.rule)
            plan_.incomplete.insert(shortfall.rule->name.pattern());
        plan_.shortfalls.push_back(std::move(shortfall));
    }

    void add_absent_gpus(const Rule* rule, const std::string& pattern) {
        for (unsigned gpu = 0; gpu < plan_.gpus.size(); gpu++)
            if (const PciAddress& pci = plan_.gpus[gpu].pci; !contains(host_.topology.gpus, pci, &PciEndpoint::pci))
                add({Shortfall::Kind::gpu, rule, gpu, Waiver{pattern, waived::Gpu{pci.str()}}});
    }

    // Once the buses have shifted, the GPUs that were waived by their addresses can only be counted.
    void add_gpu_count(const GpuRule& gpu_rule) {
        const std::string& pattern = gpu_rule.rule->name.pattern();
        const auto waived = static_cast<unsigned>(std::ranges::count_if(waivers_, &Waiver::as<waived::Gpu>));
        if (waived > 0 && state_.gpus && state_.gpus->count >= waived)
            waivers_.push_back({pattern, waived::GpuCount{state_.gpus->count - waived}});
        const Waiver wanted{pattern, waived::GpuCount{static_cast<unsigned>(plan_.gpus.size())}};
        add({Shortfall::Kind::gpu_count, gpu_rule.rule, 0, gpu_rule.has_record ? std::optional{wanted} : std::nullopt});
    }

    void add_gpus() {
        for (const auto& gpu_rule : plan_.gpu_rules) {
            if (gpu_rule.rule->optional || !gpu_rule.has_cards || gpu_rule.is_inapplicable())
                continue;
            add_absent_gpus(gpu_rule.rule, gpu_rule.rule->name.pattern());
            if (gpu_rule.has_ambiguous_gpu_count)
                add_gpu_count(gpu_rule);
            const auto has_a_name = [&](const Slot* s) {
                return !s->gpu_name.empty() || (s->rule && s->rule != gpu_rule.rule);
            };
            if (!gpu_rule.place_doubt.empty() && !std::ranges::all_of(gpu_rule.candidates_in(state_), has_a_name))
                add({Shortfall::Kind::data_direct, gpu_rule.rule});
            for (std::size_t group = 0; group < gpu_rule.pairing.groups.size() && !gpu_rule.doubts_all_numbers();
                 group++)
                if (!gpu_rule.ambiguous_in(gpu_rule.pairing.groups[group], state_).empty())
                    add({Shortfall::Kind::ambiguous_cards, gpu_rule.rule, group});
        }
        // Cards that have lost their {gpu} rule still need their GPUs.
        const Slot* orphan = find_or_null(
            state_.slots, [](const Slot& s) { return !s.rule && s.is_required() && !s.assignment->gpus.empty(); });
        if (plan_.shortfalls.empty() && orphan)
            add_absent_gpus(nullptr, orphan->assignment->pattern);
    }

    void add_cards() {
        for (auto& slot : state_.slots) {
            if (!slot.is_absent() || !slot.assignment)
                continue;
            slot.is_passed_through = std::ranges::any_of(host_.deviceless, [&](const PciFunction& f) {
                return f.pci == slot.card().pci && f.is_passed_through();
            });
            for (const auto& waiver : waivers_)
                if (const auto* card = waiver.as<waived::Card>();
                    slot.is_ambiguous && card && card->name == slot.assignment->name)
                    keep(waiver);
            if (!slot.is_missing())
                continue;
            if (const auto wanted = slot.remembered ? std::nullopt : waiver_for(slot, state_);
                wanted && is_waived(*wanted))
                slot.waiver = wanted;
            if (!slot.waiver) {
                plan_.incomplete.insert(slot.assignment->pattern);
                plan_.incomplete.insert(slot.counts.begin(), slot.counts.end());
            }
        }
    }

    // Absent cards that have slots are reported by name, so they count as found here.
    void add_counts() {
        for (Shortfall& count : counts_) {
            const Rule& rule = *count.rule;
            const auto is_reported = [&](const Slot& s) {
                return s.rule == &rule && s.is_absent() && (s.is_required() || s.is_passed_through);
            };
            const unsigned found =
                count.found + static_cast<unsigned>(std::ranges::count_if(state_.slots, is_reported));
            count.waiver = Waiver{rule.name.pattern(), waived::Count{rule.conditions_str(), found}};
            if (!rule.is_expected(found))
                add(std::move(count), found > rule.expect.back());
        }
    }

    // Keep waiting for a function whose slot another card fills provisionally.
    bool is_accounted_for(const PciFunction& function) const {
        const auto is_its_slot = [&](const Slot& s) {
            return s.is_absent() && s.assignment && s.card().pci == function.pci;
        };
        return function.is_passed_through() || has_unlisted_card(state_, function.pci) ||
               contains(state_.accepted_deviceless, function.pci) || std::ranges::any_of(state_.slots, is_its_slot);
    }

    // Whether a card like this one would be optional in the function's place.
    bool is_optional_there(Card card, const PciFunction& function) const {
        card.pci = function.pci;
        const Rule* rule = rules_.match(card, host_.machine);
        return rule && rule->optional;
    }

    void add_deviceless_functions() {
        const auto required = filtered(state_.present(), &Slot::is_required);
        const auto given_up = std::exchange(state_.settling.awaited_functions, {});
        for (std::size_t f = 0; f < host_.deviceless.size(); f++) {
            const PciFunction& function = host_.deviceless[f];
            // Every hot-plug begins with such a function, so a settled host misses only those that it gave up on.
            if (is_accounted_for(function) ||
                (state_.settling.done() && !contains(given_up, function.pci, &PciFunction::pci)))
                continue;
            std::set<std::string> patterns;
            for (const Slot* slot : required)
                if (slot->card().pci_id == function.pci_id && links_agree(function.link(), slot->card().link) &&
                    !is_optional_there(slot->card(), function))
                    patterns.insert(slot->assignment->pattern);
            if (patterns.empty() && !(required.empty() && may_bring_required_card(function, rules_, host_.machine)))
                continue;
            state_.settling.awaited_functions.push_back(function);
            plan_.incomplete.merge(patterns);
            add({Shortfall::Kind::function, nullptr, f});
        }
    }

    Plan& plan_;
    State& state_;
    const Rules& rules_;
    const Host& host_;
    std::vector<Shortfall> counts_;
    std::vector<Waiver> waivers_;
    std::vector<Waiver> needed_;
};

} // namespace

std::vector<Waiver> find_awaited(Plan& plan, const Rules& rules, const Host& host) {
    if (!host.confined)
        return AwaitedFinder{plan, rules, host}.find();
    // What a container cannot see is not missing.
    plan.shortfalls.clear();
    plan.state.settling.awaited_functions.clear();
    for (auto& slot : plan.state.slots)
        if (slot.is_absent() && slot.assignment)
            slot.assignment->required = false;
    return {};
}

} // namespace rdmaname
