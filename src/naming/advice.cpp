#include "naming/advice.h"

#include "model/text.h"

namespace rdmaname {
namespace {

bool is_renamed(const DeviceState& tracked) {
    return tracked.assignment && !tracked.assignment->keeps();
}

// A machine without NVSwitches, or with them at other addresses, would number its rails otherwise.
void add_mixed_counts(Findings& findings, const State& state) {
    std::map<std::string, std::vector<const Assignment*>> internal;
    std::set<std::string> others;
    for (const DeviceState* tracked : state.all()) {
        if (!is_renamed(*tracked) || !tracked->assignment->number)
            continue;
        if (tracked->device.card.internal)
            internal[tracked->assignment->pattern].push_back(&*tracked->assignment);
        else
            others.insert(tracked->assignment->pattern);
    }
    for (const auto& [pattern, assignments] : internal)
        if (others.contains(pattern))
            findings.push_back({Code::internal, Severity::warning, assignments.front()->name,
                                assignments.front()->rule + ": " + pattern + " counts " +
                                    count_of(assignments.size(), "internal function") +
                                    ", leading only to this machine's NVSwitches, among other cards",
                                "Add internal=no to the line, and run 'rdmaname apply --renumber' while no job runs."});
}

// A new device takes the lowest number that is free, and each rename frees one.
void add_partly_renamed_drivers(Findings& findings, const State& state) {
    std::set<std::string> renamed;
    std::map<std::string, std::vector<std::string>> left;
    for (const auto& tracked : state.devices) {
        const Card& card = tracked.device.card;
        if (card.kind != Kind::physical || tracked.device.sub_device)
            continue;
        if (is_renamed(tracked))
            renamed.insert(card.driver);
        else if (!card.internal && DeviceName::is_kernel_name(tracked.device.name))
            left[card.driver].push_back(tracked.device.name);
    }
    for (const auto& [driver, names] : left)
        if (renamed.contains(driver))
            findings.push_back({Code::partial, Severity::warning, names.front(),
                                "only some devices of " + driver + " are renamed, so the kernel may number " +
                                    join(names, ", ") + " otherwise at the next boot",
                                "If anything uses those names, give these devices a line too."});
}

void add_deferred_renames(Findings& findings, const State& state) {
    for (const auto& tracked : state.unlisted)
        if (tracked.device.presence == Presence::lent && is_renamed(tracked) && !tracked.has_assigned_name())
            findings.push_back(
                {Code::pending, Severity::warning, tracked.device.name,
                 printable(tracked.device.name) + " is lent to another network namespace, and cannot be renamed there",
                 "It becomes " + tracked.assignment->name + " when it is back."});
}

} // namespace

Findings advise_on(const Plan& plan) {
    Findings findings;
    add_mixed_counts(findings, plan.state);
    add_partly_renamed_drivers(findings, plan.state);
    add_deferred_renames(findings, plan.state);
    return findings;
}

} // namespace rdmaname
