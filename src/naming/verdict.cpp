#include "naming/verdict.h"

#include "model/text.h"
#include "naming/advice.h"
#include "naming/recording.h"
#include "naming/settling.h"

#include <limits>

namespace rdmaname {

namespace {

std::string described(const DeviceState& tracked) {
    return printable(tracked.device.name) + " (" + tracked.device.card.place() + ")";
}

Finding unsettled(const Plan& plan, Time now) {
    std::string why = "/var/lib/rdmaname is not mounted, or the record there cannot be read";
    if (const auto due = next_due(plan.state)) {
        const auto seconds = std::to_string(std::chrono::ceil<std::chrono::seconds>(*due - now).count());
        why = plan.state.settling.awaiting ? "waiting up to " + seconds + " s more for what is missing"
                                           : "they settle in " + seconds + " s unless another card comes";
    }
    return {Code::unsettled, Severity::error, "", "names are not final: " + why,
            "'rdmaname wait' returns when they are."};
}

void add_wrong_names(Findings& findings, const Plan& plan, Time now) {
    for (std::size_t d = 0; d < plan.state.devices.size(); d++) {
        const DeviceState& tracked = plan.state.devices[d];
        const std::string target = plan.target_of(d);
        const std::string wanted =
            tracked.assignment && !tracked.assignment->keeps() ? tracked.assignment->name : target;
        const bool required = tracked.assignment && tracked.assignment->required;
        const bool has_conflict = tracked.rename_pending && target == tracked.device.name;
        const bool on_its_way = tracked.rename_pending && !tracked.settled && now < tracked.arrived + quiet_period;
        if (wanted == tracked.device.name || has_conflict || on_its_way)
            continue;

        const Severity severity = error_if(required);
        if (tracked.contested)
            findings.push_back({Code::contested, severity, wanted,
                                "something keeps renaming " + wanted + ", which is now " + described(tracked),
                                "Remove the other renamer, a udev rule or a service, then run 'rdmaname apply'."});
        else
            findings.push_back({Code::misnamed, severity, wanted, described(tracked) + " should be " + wanted,
                                "Start rdmaname.service, which puts names back, or run 'rdmaname apply'."});
    }
}

// A fresh install would find every card with a device of its own.
void add_absent_cards(Host& host, const State& state) {
    auto index = std::numeric_limits<std::uint32_t>::max();
    host.idle.clear();
    host.unlisted.clear();
    for (const auto& tracked : state.unlisted)
        host.devices.push_back(
            {tracked.device.index, tracked.device.name + '/', tracked.device.parent, false, tracked.device.card});
    for (const auto& reservation : state.reservations)
        if (reservation.entry.assignment.required)
            host.devices.push_back(
                {index--, reservation.entry.assignment.name + '/', "", false, reservation.entry.card});
}

// The record does not say where in the PCI tree such a card was, so nobody can tell which line would take it.
bool lacks_card_of_a_gpu(const Plan& plan) {
    return std::ranges::any_of(plan.state.reservations, [&](const ReservedName& reservation) {
        const Assignment& assignment = reservation.entry.assignment;
        return assignment.required && std::ranges::any_of(plan.gpu_lines, [&](const GpuLine& line) {
                   return line.rule->name.pattern() == assignment.pattern;
               });
    });
}

// Compares with the plan for a host that remembers nothing.
void add_order(Findings& findings, const Plan& plan, const Rules& rules, Host host, Time now) {
    if (lacks_card_of_a_gpu(plan))
        return;
    const Record none;
    add_absent_cards(host, plan.state);
    const State fresh = make_plan(rules, host, &none, {}, now, Mode::renumber).state;
    std::map<std::string, std::vector<std::string>> differences;
    std::map<std::string, std::vector<std::optional<unsigned>>> numbers; // in PCI order
    for (const DeviceState* tracked : plan.state.all()) {
        const auto& assignment = tracked->assignment;
        if (!assignment || tracked->device.presence == Presence::merged || !assignment->required ||
            assignment->keeps() || plan.awaited.patterns.contains(assignment->pattern))
            continue;
        numbers[assignment->pattern].push_back(assignment->number);
        const DeviceState* anew = fresh.find(tracked->device.index);
        if (anew && anew->assignment && anew->assignment->name != assignment->name &&
            anew->assignment->pattern == assignment->pattern)
            differences[assignment->pattern].push_back(assignment->name + " would be " + anew->assignment->name);
    }
    for (const auto& [pattern, list] : differences) {
        const bool only_gaps = numbers[pattern].front() && std::ranges::is_sorted(numbers[pattern]);
        if (std::ranges::count(plan.awaited.waivers, pattern, &Waiver::pattern) > 0)
            continue;
        findings.push_back(
            {Code::order, Severity::warning, "",
             "a fresh install would number " + pattern + " otherwise: " + list_in_words(list),
             only_gaps ? "A card that is gone has left a gap. The others keep the names that they have on "
                         "whole nodes, as jobs expect. To make that permanent, save what 'rdmaname init' prints."
                       : "To match such nodes, run 'rdmaname apply --renumber' while no job runs."});
    }

    // The same again with the devices that are not ours out of the way.
    for (auto& device : host.devices)
        if (const DeviceState* tracked = plan.state.find(device.index); tracked && !tracked->assignment)
            device.name += '/';
    const auto went_around = [&](const DeviceState& ideal) {
        const DeviceState* tracked = plan.state.find(ideal.device.index);
        return tracked && !tracked->rename_pending;
    };
    for (const auto& ideal : make_plan(rules, host, &none, {}, now, Mode::renumber).state.devices)
        for (const auto& holder : plan.state.devices)
            if (ideal.assignment && ideal.assignment->number && !holder.assignment &&
                holder.device.name == ideal.assignment->name && went_around(ideal))
                findings.push_back(
                    {Code::order, Severity::warning, holder.device.name,
                     ideal.assignment->pattern + " skips " + described(holder) + ", which no line matches",
                     "Give that device another name, then run 'rdmaname apply --renumber'."});
}

// Final names do not move by themselves.
void add_late_gpus(Findings& findings, const Plan& plan) {
    for (std::size_t d = 0; d < plan.matches.size(); d++) {
        const DeviceState& tracked = plan.state.devices[d];
        const std::string* name = plan.gpu_name(d, plan.state);
        if (name && tracked.assignment && tracked.assignment->pattern != plan.matches[d]->name.pattern())
            findings.push_back({Code::pending, Severity::warning, tracked.device.name,
                                described(tracked) + " was named before its GPU was known, and is to be " + *name,
                                "Run 'rdmaname apply' while no job runs."});
    }
}

// As when a spare has stood in for a card that is now back.
void add_displaced_cards(Findings& findings, const Plan& plan) {
    for (const auto& line : plan.gpu_lines)
        for (const auto& [name, function] : line.rivals)
            if (!plan.awaited.patterns.contains(line.rule->name.pattern()))
                findings.push_back(
                    {Code::order, Severity::warning, name,
                     "a fresh install would give " + name + " to the card at " + function.str() +
                         ", and not to that at " + line.held.at(name).str(),
                     "If that is the GPU's own card, run 'rdmaname apply --renumber' while no job runs."});
}

// The shapes that rdma-core's own rule makes: ibp59s0f0, roceP257p0s0, opao1, iwx0011223344556677.
bool named_by_rdma_core(std::string_view name) {
    for (const std::string_view prefix : {"ib", "roce", "iw", "opa", "usnic", "rdma"})
        if (name.starts_with(prefix) && name.size() > prefix.size() + 1 &&
            std::string_view{"pPox"}.find(name[prefix.size()]) != std::string_view::npos &&
            parse_number<unsigned>(name.substr(prefix.size() + 1, 1), 16))
            return true;
    return false;
}

void add_foreign_names(Findings& findings, const Plan& plan, const Record& record, const std::string& boot) {
    const auto earlier = recorded_unmanaged(plan.state, record);
    for (std::size_t d = 0; d < earlier.size(); d++) {
        const DeviceState& tracked = plan.state.devices[d];
        const std::string& name = tracked.device.name;
        const bool kept = tracked.assignment && tracked.assignment->keeps();
        if (kept && named_by_rdma_core(name))
            findings.push_back(
                {Code::not_kept, Severity::warning, name,
                 described(tracked) + " was renamed before 'keep' could apply (" + tracked.assignment->rule + ")",
                 "Reboot. If it stays so, rebuild the initramfs without rdma-core's naming rule."});
        else if (earlier[d] && earlier[d]->boot != boot && earlier[d]->name != name && (kept || !plan.matches[d]))
            findings.push_back({Code::name_changed, Severity::warning, name,
                                described(tracked) + " was " + printable(earlier[d]->name) + " in an earlier boot",
                                "Give it a name of its own in a rule, or run 'rdmaname accept'."});
    }
}

} // namespace

Findings check_plan(const Plan& plan, const Rules& rules, const Host& host, const Record& record,
                    const std::string& boot, Time now) {
    Findings findings;
    if (!plan.state.settling.done)
        findings.push_back(unsettled(plan, now));
    append(findings, plan.awaited.missing);
    append(findings, plan.conflicts);
    add_wrong_names(findings, plan, now);
    append(findings, plan.state.warnings);
    append(findings, plan.awaited.waived);
    if (plan.state.settling.done && rules.errors.empty() && !host.confined) {
        add_order(findings, plan, rules, host, now);
        add_late_gpus(findings, plan);
        add_displaced_cards(findings, plan);
        append(findings, find_lines_without_affinity(plan));
    }
    add_foreign_names(findings, plan, record, boot);
    return findings;
}

bool names_final(const Plan& plan) {
    return plan.state.settling.done && plan.state.count(Presence::in_transit) == 0 &&
           std::ranges::none_of(plan.renames, [&](const Rename& r) {
               const DeviceState* tracked = plan.state.find(r.index);
               return tracked && tracked->assignment && tracked->assignment->required;
           });
}

} // namespace rdmaname
