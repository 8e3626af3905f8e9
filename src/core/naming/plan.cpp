#include "naming/plan.h"

#include "model/text.h"
#include "naming/assignment.h"
#include "naming/awaited.h"
#include "naming/presence.h"
#include "naming/recognition.h"
#include "naming/settling.h"
#include "naming/waivers.h"

namespace rdmaname {
namespace {

using Phase = Settling::Phase;
using Renaming = Slot::Renaming;

// A typo, a deleted rule and an empty file look alike, so a card that no rule matches keeps its name until `apply`.
void keep_orphaned_names(State& state, const Rules& rules, Mode mode) {
    for (auto& slot : state.slots) {
        if (!slot.remembered || slot.rule || slot.is_ambiguous || !rules.errors.empty())
            continue;
        if (mode >= Mode::apply) {
            slot.remembered.reset();
        } else if (!slot.is_absent() || !slot.remembered->has_lapsed) {
            slot.assignment = slot.remembered->assignment;
            slot.assignment->is_orphaned = true;
        }
    }
    state.tidy();
}

void mark_pending_renames(State& state, Mode mode) {
    const auto is_assigned = [&](const std::string& name) {
        return std::ranges::any_of(state.present(),
                                   [&](const Slot* s) { return s->assignment && s->assignment->name == name; });
    };
    for (auto& slot : state.slots) {
        const std::string& before = slot.previous_name;
        if (slot.is_absent())
            continue;
        if (slot.assignment && slot.assignment->name != before)
            slot.renaming = Renaming::pending;
        // A device that has lost its provisional name must give it up, as when the name came from half the GPUs. After
        // `apply` the device keeps it, unless it is now assigned to another.
        else if (!slot.assignment && !before.empty())
            slot.renaming = slot.device.name == before && (mode < Mode::apply || is_assigned(before))
                                ? Renaming::pending
                                : Renaming::done;
    }
}

// A card that waits for its GPU has no assignment yet, and the GPU keeps names provisional as a card does.
void note_arrivals(Plan& plan, const std::set<std::uint32_t>& arrivals, Time now) {
    for (const Slot* slot : plan.state.listed()) {
        if (!arrivals.contains(slot->device.index))
            continue;
        const auto needs_it = [&](const GpuRule& r) { return !r.rule->optional && r.has_candidate(*slot); };
        if (slot->is_required() || std::ranges::any_of(plan.gpu_rules, needs_it))
            note_required_arrival(plan.state.settling, now);
        else if (slot->assignment)
            plan.state.settling.last_optional = now;
    }
}

// A record with required cards shows that the functions without an RDMA device were not needed in the last boot.
bool record_excuses(const Plan& plan) {
    const auto is_excused = [](const Shortfall& s) { return s.is_waived || s.kind == Shortfall::Kind::function; };
    return !plan.awaits_anything() ||
           (std::ranges::all_of(plan.shortfalls, is_excused) &&
            std::ranges::none_of(plan.state.slots, &Slot::is_awaited) && plan.state.had_record &&
            !plan.state.settling.timed_out && !plan.incomplete.empty());
}

void settle(Plan& plan, const Rules& rules, const Host& host, Time now, Mode mode) {
    State& state = plan.state;
    // New rules may require cards that the old ones did not.
    if (mode >= Mode::apply)
        state.settling.awaited_functions = host.deviceless;
    std::vector<Waiver> needed_waivers = find_awaited(plan, rules, host);
    if (!state.settling.done())
        state.settling.phase = plan.awaits_anything() ? Phase::awaiting : Phase::quiet;
    if (!state.record_taken)
        return;

    if (mode >= Mode::apply && state.settling.phase != Phase::awaiting) {
        settle_on_request(state, now);
    } else if (!state.settling.done() && record_excuses(plan) && agrees_with_record(state)) {
        settle_hardware(state, now);
        state.settling.awaited_functions.clear();
        std::erase_if(plan.shortfalls, [](const Shortfall& shortfall) { return !shortfall.is_waived; });
        plan.incomplete.clear();
    } else if (state.settling.phase == Phase::quiet && !state.had_record && plan.conflicts.empty() &&
               leaves_no_name_open(plan, rules, host)) {
        settle_hardware(state, now);
    }
    settle_due(state, now);
    // Drop unneeded waivers only while all rules are intact: a rule that is lost for now may need them again.
    if (state.settling.done() && rules.errors.empty() && !host.confined &&
        std::ranges::none_of(state.slots, &Slot::is_orphaned))
        state.waivers = std::move(needed_waivers);
}

} // namespace

Plan make_plan(const Rules& rules, const Host& host, const Record* record, State state, Time now, Mode mode) {
    // First what happened while nobody was looking: a device that arrives now is too late to move those names.
    settle_due(state, now);
    release_waivers(state);
    if (record && !state.record_taken)
        take_record(state, *record, host, now);
    const auto arrivals = follow_host(state, host, now);
    settle_in_other_netns(state, now);
    if (mode >= Mode::apply)
        state.renew_baseline(Renewal::names);
    if (mode == Mode::renumber && rules.errors.empty()) {
        // After `apply --renumber` the machine is treated as new.
        state.had_record = false;
        state.settling.timed_out = false;
        std::erase_if(state.warnings, [](const Finding& f) { return f.code == Code::reassigned; });
    }

    Plan plan{std::move(state)};
    reopen_slots(plan.state, rules, host.machine, mode);
    recognise_by_identity(plan, rules, host);
    follow_gpu_rules(plan, rules, host, mode);
    recognise_by_rule(plan);
    keep_orphaned_names(plan.state, rules, mode);

    assign_names(plan, rules, host);
    hand_out_waivers(plan.state);
    mark_pending_renames(plan.state, mode);

    note_arrivals(plan, arrivals, now);
    note_gpus(plan, rules, host, now);
    settle(plan, rules, host, now, mode);
    plan_renames(plan, host.taken_names, mode, now);
    return plan;
}

Plan match_rules_only(const Rules& rules, const Host& host, Time now) {
    Plan plan;
    follow_host(plan.state, host, now);
    reopen_slots(plan.state, rules, host.machine, Mode::name_new);
    follow_gpu_rules(plan, rules, host, Mode::name_new);
    std::erase_if(plan.state.slots, std::mem_fn(&Slot::is_absent));
    return plan;
}

std::string Plan::target_of(const Device& device) const {
    const auto last =
        std::find_if(renames.rbegin(), renames.rend(), [&](const Rename& r) { return r.index == device.index; });
    return last == renames.rend() ? device.name : last->to.str();
}

const GpuRule* Plan::gpu_rule(const Rule* rule) const {
    return find_or_null(gpu_rules, rule, &GpuRule::rule);
}

bool Plan::is_inapplicable(const Rule& rule, const Machine& machine) const {
    const GpuRule* found = gpu_rule(&rule);
    return found ? found->is_inapplicable() : rule.is_inapplicable(machine);
}

bool Plan::is_usual_gpu_count(std::size_t count) const {
    // Cards that have lost their {gpu} rule still need their GPUs, and no rule says how many those are.
    const auto serves_without_rule = [](const Slot& s) {
        return !s.rule && s.assignment && !s.assignment->gpus.empty();
    };
    if (gpu_rules.empty() || std::ranges::any_of(state.slots, serves_without_rule))
        return count == 0 || contains(usual_gpu_counts, count);
    return std::ranges::all_of(gpu_rules,
                               [&](const GpuRule& r) { return !r.has_cards || r.rule->is_usual_gpu_count(count); });
}

bool Plan::awaits_anything() const {
    return contains(shortfalls, false, &Shortfall::is_waived) || std::ranges::any_of(state.slots, &Slot::is_awaited);
}

State after_renames(const Plan& plan) {
    State state = plan.state;
    for (auto& slot : state.slots) {
        const std::string target = plan.target_of(slot.device);
        if (target != slot.device.name && (!slot.assignment || slot.assignment->name == target))
            slot.renaming = Renaming::done;
        if (target == slot.kernel_name)
            slot.displaced = Slot::Displaced::no;
        if (target != slot.device.name)
            slot.renamed_at.reset();
        slot.device.name = target;
    }
    return state;
}

bool needs_deviceless_functions(const State& state, const std::vector<Device>& devices) {
    const auto new_card = [&](const Device& d) { return d.card.kind == Kind::physical && !state.find(d.index); };
    const auto may_need_unlisted_card = [&](const Slot& s) {
        return !s.is_absent() && s.card().kind == Kind::physical && !contains(devices, s.device.index, &Device::index);
    };
    return !state.settling.done() || !state.settling.awaited_functions.empty() ||
           std::ranges::any_of(devices, new_card) || std::ranges::any_of(state.slots, may_need_unlisted_card);
}

} // namespace rdmaname
