#include "verdict/names.h"

#include "model/text.h"
#include "naming/settling.h"
#include "verdict/missing.h"

namespace rdmaname {
namespace {

Finding unsettled(const Plan& plan, const Drivers& drivers, Time now) {
    std::string why = "/var/lib/rdmaname is not mounted, or the record there cannot be read";
    if (drivers.are_loading()) {
        why = what_is_loading(drivers);
    } else if (plan.state.record_taken) {
        const auto seconds =
            std::to_string(std::chrono::ceil<std::chrono::seconds>(hardware_due(plan.state.settling) - now).count());
        why = plan.state.settling.phase == Settling::Phase::awaiting
                  ? "waiting up to " + seconds + " s more for what is missing"
                  : "they will be in " + seconds + " s unless another adapter comes";
    }
    return {Code::unsettled, Severity::error, "", "names are not final: " + why,
            "'rdmaname wait' returns when they are."};
}

void add_wrong_names(Findings& findings, const Plan& plan, Time now) {
    for (const auto& slot : plan.state.slots) {
        const std::string wanted = slot.is_named_by_us() ? slot.assignment->name : plan.target_of(slot.device);
        const bool on_its_way = (slot.awaits_rename() && !slot.settled && now < slot.arrived + quiet_period) ||
                                slot.displaced != Slot::Displaced::no || is_left_to_its_renamer(slot, now);
        if (!slot.device.listed() || wanted == slot.device.name || slot.renaming == Slot::Renaming::blocked ||
            on_its_way)
            continue;

        const Severity severity = error_if(slot.is_required());
        if (slot.contested)
            findings.push_back({Code::contested, severity, wanted,
                                "something keeps renaming " + wanted + ", which is now " + described(slot),
                                "Remove the udev rule or the service that does it, which 'rdmaname check' looks for. "
                                "Then run 'rdmaname apply'."});
        else
            findings.push_back(
                {Code::misnamed,
                 severity,
                 wanted,
                 described(slot) + " should be " + wanted,
                 {"Start rdmaname.service, which puts names back, or run 'rdmaname apply'.", Remedy::apply}});
    }
}

// A card that was named before its GPU appeared keeps that name until `apply`.
void add_late_gpus(Findings& findings, const Plan& plan) {
    for (const Slot* slot : plan.state.present())
        if (!slot->gpu_name.empty() && slot->assignment && slot->assignment->name != slot->gpu_name)
            findings.push_back(
                {Code::pending,
                 Severity::warning,
                 slot->device.name,
                 described(*slot) + " was named before its GPU was known, and is to be " + slot->gpu_name,
                 {"Run 'rdmaname apply' while no job runs.", Remedy::apply}});
}

// The order of a rule's cards is not compared while one is missing, since that is the graver finding.
bool is_complete(const std::string& pattern, const Plan& plan) {
    const auto lacks_it = [&](const Slot& s) { return s.is_missing() && s.assignment->pattern == pattern; };
    const auto is_its = [&](const Shortfall& s) { return s.rule && s.rule->name.pattern() == pattern; };
    return !plan.incomplete.contains(pattern) && std::ranges::none_of(plan.state.slots, lacks_it) &&
           std::ranges::none_of(plan.shortfalls, is_its);
}

// The device's slot in the other state, or null if it has no required name there.
const Slot* counterpart_of(const Slot& slot, const State& other) {
    const Slot* found = find_or_null(other.slots, slot.device, &Slot::device);
    return found && found->is_required() ? found : nullptr;
}

// Compares with what `apply --renumber` would do.
void add_order(Findings& findings, const Plan& plan, const Plan& renumbered) {
    std::map<std::string, std::vector<std::string>> differences;
    std::map<std::string, std::vector<std::optional<unsigned>>> numbers; // in PCI order
    for (const Slot* slot : plan.state.present()) {
        const Slot* afresh = slot->card().kind == Kind::physical ? counterpart_of(*slot, renumbered.state) : nullptr;
        if (!afresh || !afresh->is_named_by_us() || slot->device.presence == Presence::lag_member ||
            !is_complete(afresh->assignment->pattern, plan))
            continue;
        const Assignment& anew = *afresh->assignment;
        // Only the record can keep a card under another rule, where it has stood in for a GPU's own or been taken for a
        // spare.
        const bool same_count = slot->assignment && slot->assignment->pattern == anew.pattern;
        if (!same_count && (!slot->gpu_name.empty() || afresh->gpu_name.empty() || (!slot->assignment && slot->rule)))
            continue;
        const std::string& name = slot->assignment ? slot->assignment->name : slot->device.name;
        numbers[anew.pattern].push_back(same_count ? slot->assignment->number : std::nullopt);
        if (name != anew.name)
            differences[anew.pattern].push_back(printable(name) + " would be " + anew.name);
    }
    for (const auto& [pattern, list] : differences) {
        const bool only_gaps = numbers[pattern].front() && std::ranges::is_sorted(numbers[pattern]);
        findings.push_back(
            {Code::order, Severity::warning, "",
             "a fresh install would number " + pattern + " otherwise: " + list_in_words(list),
             only_gaps
                 ? Fix{"An adapter that is gone has left a gap. The others have the same names as on fully populated "
                       "nodes, which jobs expect. To keep them so, save the output of 'rdmaname init' as a rule file."}
             : renumbered.conflicts.empty()
                 ? Fix{"To match such nodes, run 'rdmaname apply --renumber' while no job runs.", Remedy::renumber}
                 : Fix{"To match such nodes, free the names that 'rdmaname plan --renumber' "
                       "finds taken, then run 'rdmaname apply --renumber' while no job runs."}});
    }
}

// Finds the numbers that a count skips because a device without a rule holds the name.
Findings skipped_numbers(const Plan& plan, const Rules& rules, Host host, Time now) {
    Findings findings;
    for (auto& device : host.devices)
        if (const Slot* slot = plan.state.find(device.index); slot && !slot->assignment)
            device.name += '/';
    const State ideal = make_plan(rules, host, nullptr, plan.state, now, Mode::renumber).state;
    for (const Slot* holder : plan.state.listed())
        for (const Slot* other : holder->assignment ? std::vector<const Slot*>{} : ideal.listed())
            if (const auto& wanted = other->assignment; wanted && wanted->number &&
                                                        holder->device.name == wanted->name &&
                                                        !plan.state.find(other->device.index)->awaits_rename())
                findings.push_back({Code::order, Severity::warning, holder->device.name,
                                    wanted->pattern + " skips " + described(*holder) + ", which no rule matches",
                                    "Give that device another name, then run 'rdmaname apply --renumber'."});
    return findings;
}

// "its cards are Ethernet, and the rule needs link=infiniband". Empty unless the link layer alone is in the way.
std::string other_link_layer(const Rule& rule, const State& state, const Machine& machine) {
    for (const Slot* slot : state.present()) {
        Card card = slot->card();
        const bool is_ethernet = card.link == Link::ethernet;
        card.link = is_ethernet ? Link::infiniband : Link::ethernet;
        if (rule.fits(card, machine))
            return std::string{"the adapters here are "} + (is_ethernet ? "Ethernet" : "InfiniBand") + ", and " +
                   rule.name.pattern() + " needs " + printable(rule.mismatch(slot->card(), machine)->str());
    }
    return {};
}

// The rules whose names are right, but which cannot tell a job its GPUs.
Findings find_unknown_gpus(const Plan& plan) {
    Findings findings;
    for (const auto& by_gpu : plan.gpu_rules)
        if (!by_gpu.place_doubt.empty() && !contains(plan.shortfalls, Shortfall::Kind::data_direct, &Shortfall::kind))
            findings.push_back({Code::no_affinity, Severity::warning, "",
                                "the GPUs of " + by_gpu.rule->name.pattern() + " are ambiguous: " + by_gpu.place_doubt,
                                "The adapters have their recorded names. Look for the cause in dmesg."});
    std::set<const Rule*> told;
    for (const Slot* slot : plan.state.present())
        if (const Rule* rule = slot->rule; rule && !rule->serves.empty() && !plan.gpus.empty() &&
                                           !rule->can_serve(plan.gpus.size()) && told.insert(rule).second)
            findings.push_back(
                {Code::no_affinity, Severity::warning, "",
                 "serves= in " + rule->id.str() + " is not for a machine with " + count_of(plan.gpus.size(), "GPU") +
                     ", and is not used",
                 fmt::format("Look for a lost GPU in lspci. If none is lost, correct serves=, and add gpus={}.",
                             plan.gpus.size())});
    return findings;
}

} // namespace

bool is_named_by_rdma_core(const std::string& name) {
    constexpr std::array stems{"ib", "roce", "iw", "opa", "usnic", "rdma"};
    return std::ranges::any_of(stems, [&](const std::string& stem) {
        return glob_matches(stem + "[Ppos][0-9]*", name) || glob_matches(stem + "x????????????????", name);
    });
}

std::string described(const Slot& slot) {
    return printable(slot.device.name) + " (" + slot.device.card.place() + ")";
}

Findings find_name_faults(const Plan& plan, const Host& host, Time now) {
    Findings findings;
    if (!plan.state.settling.done() || host.drivers.are_loading())
        findings.push_back(unsettled(plan, host.drivers, now));
    append(findings, tell_what_is_missing(plan, host));
    append(findings, plan.conflicts);
    add_wrong_names(findings, plan, now);
    append(findings, plan.state.warnings);
    return findings;
}

// The finding names only the file. A rule there with the same name may be meant for another type of machine.
Findings find_names_without_rule(const Plan& plan) {
    Findings findings;
    std::map<std::string, std::vector<std::string>> by_file;
    for (const Slot* slot : plan.state.present())
        if (slot->is_orphaned())
            by_file[slot->assignment->rule.file].push_back(
                printable(slot->is_named_by_us() ? slot->assignment->name : slot->device.name));
        else if (slot->assignment && slot->assignment->keeps() && is_named_by_rdma_core(slot->device.name))
            findings.push_back(
                {Code::not_kept, Severity::warning, slot->device.name,
                 described(*slot) + " was renamed before 'keep' could apply (" + slot->assignment->rule.str() + ")",
                 "Reboot. If it stays so, rebuild the initramfs without rdma-core's naming rule."});
    for (const auto& [file, names] : by_file)
        findings.push_back({Code::names_none, Severity::warning, "",
                            "no rule matches " + list_in_words(names) + " any more, as one in " + file + " did",
                            "The names are kept until 'rdmaname apply'. 'rdmaname plan -v' says why each rule does not "
                            "match. If that is a mistake, first correct or add a rule in /etc/rdmaname/rules.d."});
    return findings;
}

Findings compare_with_fresh_install(const Plan& plan, const Rules& rules, const Host& host, Time now) {
    Findings findings;

    if (!plan.state.settling.done() || !rules.errors.empty() || host.confined ||
        std::ranges::any_of(plan.state.present(), &Slot::is_orphaned))
        return findings;
    add_order(findings, plan, make_plan(rules, host, nullptr, plan.state, now, Mode::renumber));
    if (!std::ranges::all_of(plan.state.listed(), [](const Slot* s) { return s->assignment.has_value(); }))
        append(findings, skipped_numbers(plan, rules, host, now));
    add_late_gpus(findings, plan);
    append(findings, find_rules_without_affinity(plan, host.machine));
    return findings;
}

bool names_final(const Plan& plan, const Host& host) {
    const auto will_be_renamed = [&](const Slot* t) {
        const bool is_displaced = t->displaced != Slot::Displaced::no && t->device.card.kind == Kind::physical;
        return (is_displaced && t->displaced == Slot::Displaced::until_udev_is_done) ||
               ((is_displaced || t->is_required()) && contains(plan.renames, t->device.index, &Rename::index));
    };
    return plan.state.settling.done() && !host.drivers.are_loading() &&
           plan.state.count(Presence::reregistering) == 0 && std::ranges::none_of(plan.state.listed(), will_be_renamed);
}

Findings find_rules_without_affinity(const Plan& plan, const Machine& machine) {
    Findings findings = find_unknown_gpus(plan);
    // An image may have a rule for each make of card.
    if (plan.gpus.empty() || !std::ranges::all_of(plan.gpu_rules, &GpuRule::is_inapplicable))
        return findings;
    for (const auto& by_gpu : plan.gpu_rules) {
        const auto add = [&](const std::string& cause, const std::string& hint) {
            findings.push_back({Code::no_affinity, Severity::warning, "",
                                "no adapter is named after its GPU: " + cause + " (" + by_gpu.rule->id.str() + ")",
                                hint});
        };
        // Cards that earlier rules have taken are named as the admin wants.
        const auto fits = [&](const Slot& t) { return !t.is_absent() && by_gpu.rule->fits(t.card(), machine); };
        if (!by_gpu.candidates.empty())
            add(by_gpu.pairing.why_not(),
                "Name the adapters by their addresses with {pos}; 'rdmaname init' prints such a rule. "
                "If you know which GPUs each one serves, add serves= to it.");
        else if (std::ranges::any_of(plan.state.slots, fits))
            continue;
        else if (const auto cause = other_link_layer(*by_gpu.rule, plan.state, machine); !cause.empty())
            add(cause, "If they are the rails, give them a rule with their link layer; 'rdmaname init' prints one.");
        else
            add("no device fits " + by_gpu.rule->name.pattern(),
                std::string{"If this machine should have such adapters, they are missing. "} + ask_doctor);
    }
    return findings;
}

} // namespace rdmaname
