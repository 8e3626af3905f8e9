#include "verdict/advice.h"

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
    for (const auto& tracked : state.devices) {
        if (!is_renamed(tracked) || !tracked.assignment->number)
            continue;
        if (tracked.device.card.internal)
            internal[tracked.assignment->pattern].push_back(&*tracked.assignment);
        else
            others.insert(tracked.assignment->pattern);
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
        if (card.kind != Kind::physical || tracked.device.sub_device || !tracked.device.listed())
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
    for (const auto& tracked : state.devices)
        if (tracked.device.presence == Presence::lent && is_renamed(tracked) && !tracked.has_assigned_name())
            findings.push_back(
                {Code::pending, Severity::warning, tracked.device.name,
                 printable(tracked.device.name) + " is lent to another network namespace, and cannot be renamed there",
                 "It becomes " + tracked.assignment->name + " when it is back."});
}

// A condition that all the kept cards meet and no spare does, or else the spares' addresses.
std::string condition_against(const std::vector<const Card*>& spares, const std::vector<const Card*>& kept) {
    for (const auto& [key, fact] : {std::pair{"pci_id", &Card::pci_id}, std::pair{"board_id", &Card::board_id}}) {
        const std::string value = kept.empty() ? "" : kept.front()->*fact;
        if (!value.empty() && std::ranges::count(kept, value, fact) == std::ssize(kept) &&
            std::ranges::count(spares, value, fact) == 0)
            return spell_condition(key, "=", {value});
    }
    std::vector<std::string> addresses(spares.size());
    std::ranges::transform(spares, addresses.begin(), &Card::place);
    return spell_condition("pci", "!=", addresses);
}

std::optional<Finding> twins_of(const GpuLine& line, const Plan& plan) {
    std::vector<const Card*> spares;
    std::vector<const Card*> kept;
    std::vector<std::string> pairs;
    for (const std::size_t d : line.candidates) {
        const DeviceState& tracked = plan.state.devices[d];
        const Card& card = tracked.device.card;
        // A lone GPU that loses its card is paired at the next level, with whatever is there.
        const auto& groups = line.pairing.groups;
        const GpuGroup* group = groups.size() == 1 ? &groups.front() : line.pairing.group_of(card.pci.value());
        if (tracked.rule() == line.rule) {
            kept.push_back(&card);
        } else if (group && (groups.size() == 1 || contains(group->spares, card.pci))) {
            spares.push_back(&card);
            pairs.push_back(card.place() + " beside " + line.name_of(line.pairing.seat_of(group->kept.back())->number));
        }
    }
    if (spares.empty() || line.doubts_gpu_count)
        return std::nullopt;
    return Finding{Code::twin, Severity::warning, "",
                   line.rule->name.pattern() + " also fits spare cards: " + list_in_words(pairs) +
                       ". If a GPU's own card dies before a record exists, the spare takes its name",
                   "To tell them apart, add " + condition_against(spares, kept) + " to " + line.rule->origin +
                       ", or name the spares on an earlier line."};
}

} // namespace

Findings find_lines_without_affinity(const Plan& plan, const Machine& machine) {
    Findings findings;
    // An image may have a line for each make of card.
    if (plan.gpus.empty() || !std::ranges::all_of(plan.gpu_lines, &GpuLine::is_inert))
        return findings;
    for (const auto& line : plan.gpu_lines) {
        const auto add = [&](const std::string& cause, const char* hint) {
            findings.push_back({Code::no_affinity, Severity::warning, "",
                                "no adapter is named after its GPU: " + cause + " (" + line.rule->origin + ")", hint});
        };
        // Cards that earlier lines have taken are named as the admin wants.
        const auto fits = [&](const DeviceState& t) { return line.rule->fits(t.device.card, machine); };
        if (!line.candidates.empty())
            add(line.pairing.why_not(), "Name the cards by their addresses; 'rdmaname init' prints such lines. Or give "
                                        "the virtual machine the host's PCI switches or NUMA nodes.");
        else if (std::ranges::none_of(plan.state.devices, fits))
            add("no device fits " + line.rule->name.pattern(),
                "If this machine should have such cards, run 'rdmaname doctor'.");
    }
    return findings;
}

Findings find_twins(const Plan& plan) {
    Findings findings;
    for (const auto& line : plan.gpu_lines)
        if (const auto finding = twins_of(line, plan))
            findings.push_back(*finding);
    return findings;
}

Findings find_lines_that_name_none(const Plan& plan, const State& before, const Rules& rules, const Machine& machine) {
    // Lines move within a file, so one is known by its file and its name.
    using Line = std::pair<std::string, std::string>;
    std::map<Line, std::vector<const DeviceState*>> lost;
    for (const auto& tracked : before.devices)
        if (tracked.assignment && plan.state.find(tracked.device.index))
            lost[{file_of(tracked.assignment->rule), tracked.assignment->pattern}].push_back(&tracked);
    for (const auto& tracked : plan.state.devices)
        if (const Rule* rule = tracked.rule())
            lost.erase({file_of(rule->origin), rule->name.pattern()});

    Findings findings;
    for (const auto& rule : rules.lines) {
        const auto devices = lost.find({file_of(rule.origin), rule.name.pattern()});
        const Card* card = devices == lost.end() ? nullptr : &devices->second.front()->device.card;
        // If the device still meets the conditions, an earlier line has taken it, and that is what such lines are for.
        const auto still_fits = [&](const Rule& other) {
            return other.name.pattern() == rule.name.pattern() && file_of(other.origin) == file_of(rule.origin) &&
                   !other.mismatch(*card, machine);
        };
        if (!card || std::ranges::any_of(rules.lines, still_fits))
            continue;
        const Condition& condition = *rule.mismatch(*card, machine);
        const std::string fact = condition.fact(*card, machine);
        findings.push_back({Code::names_none, Severity::warning, "",
                            rule.name.pattern() + " named " + count_of(devices->second.size(), "device") +
                                " and now names none: " + rule.origin + " needs " + printable(condition.str()) +
                                ", and here it is " + (fact.empty() ? "not set" : quote(fact)),
                            "If that is a typing mistake, correct it and run 'rdmaname apply'."});
        lost.erase(devices);
    }
    return findings;
}

Findings advise_on(const Plan& plan, const Machine& machine) {
    Findings findings = find_lines_without_affinity(plan, machine);
    append(findings, find_twins(plan));
    add_mixed_counts(findings, plan.state);
    add_partly_renamed_drivers(findings, plan.state);
    add_deferred_renames(findings, plan.state);
    return findings;
}

} // namespace rdmaname
