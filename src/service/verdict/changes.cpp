#include "verdict/changes.h"

#include "model/identity.h"
#include "model/text.h"
#include "verdict/missing.h"

namespace rdmaname {
namespace {

using Status = Sighting::Status;

// Whether the device must have the same name at the next boot.
bool has_lasting_name(const Slot& slot, const Plan& plan, const Record& record) {
    if (!slot.assignment)
        return !slot.rule && !slot.is_ambiguous && !contains(plan.state.slots, slot.card().pci, &Slot::newcomer);
    return slot.card().kind == Kind::physical && std::ranges::any_of(record.entries, [&](const Entry& entry) {
               return same_slot(entry.assignment, *slot.assignment);
           });
}

Sighting sighting_of(const Slot& slot, const Plan& plan, const Record& record) {
    const Device& device = slot.device;
    Sighting sighting{
        {slot.card(), slot.is_named_by_us() ? slot.assignment->name : "", slot.is_named_by_us(), slot.is_required()},
        Status::changing};
    sighting.device.optional = slot.assignment && !slot.is_required();
    const bool is_in_flux = slot.assignment ? !slot.settled || !slot.has_assigned_name() : slot.awaits_rename();
    if (slot.is_absent()) {
        sighting.status = Status::absent;
    } else if (slot.displaced == Slot::Displaced::until_udev_is_done || plan.target_of(device) != device.name) {
        sighting.device.name = slot.is_named_by_us() ? slot.assignment->name : slot.kernel_name;
    } else if (device.listed() && !is_in_flux) {
        sighting.device.name = device.name;
        sighting.status = has_lasting_name(slot, plan, record) ? Status::stable : Status::provisional;
    }
    return sighting;
}

std::string place_of(const KnownDevice& device) {
    return device.card.pci ? device.card.place() : "";
}

Finding name_changed(const Differences::NameChange& change, const char* when, Severity severity, bool rules_differ) {
    const KnownDevice& now = *change.now;
    Fix fix{"If that is meant, run 'rdmaname accept'.", Remedy::accept};
    fix.add(rules_differ   ? "If not, correct the rules, then run 'rdmaname apply'."
            : now.has_rule ? "If not, give the devices their old names in a rule, then run 'rdmaname apply'."
                           : "To keep its name from changing, give it a rule, as 'rdmaname init --keep-names' does.");
    return {Code::name_changed, severity, now.name,
            printable(now.name) + " (" + now.card.place() + ") was " + printable(change.before->name) + " " + when +
                (rules_differ ? ", under other rules" : ""),
            fix};
}

// The latest such boot whose names were final, or null.
template <typename Test>
const Boot* latest_boot(const Inspection& context, Test test) {
    const auto& boots = context.recent_boots;
    const auto found =
        std::find_if(boots.rbegin(), boots.rend(), [&](const Boot& boot) { return boot.settled && test(boot); });
    return found == boots.rend() ? nullptr : &*found;
}

} // namespace

std::vector<Sighting> sightings_of(const Plan& plan, const Record& record) {
    std::vector<Sighting> sightings;
    for (const auto& slot : plan.state.slots)
        if (slot.is_absent() ? slot.remembered && (slot.is_missing() || slot.is_passed_through)
                             : !slot.device.sub_device && (slot.card().kind == Kind::physical || slot.is_named_by_us()))
            sightings.push_back(sighting_of(slot, plan, record));
    return sightings;
}

Findings tell_what_is_gone(const Baseline& baseline, const Observation& observation, const Plan& plan,
                           const Host& host) {
    Findings findings;
    for (const KnownDevice* gone : compare(baseline, observation).gone) {
        const auto is_told = [&](const Slot& s) { return s.is_missing() && s.assignment->name == gone->name; };
        if (!gone->is_needed() || std::ranges::any_of(plan.state.slots, is_told))
            continue;
        Finding finding{Code::missing, Severity::error, gone->name,
                        printable(gone->name) + " (" + gone->card.place() + ") is missing", ask_doctor};
        if (const auto* deviceless = find_or_null(host.deviceless, gone->card.pci, &PciFunction::pci))
            explain_no_device(finding, *deviceless, host.drivers);
        finding.fix.add(forgetting_or_waiving());
        const auto waives_it = [&](const Waiver& w) {
            return w.as<waived::Device>() && w.as<waived::Device>()->is(gone->name, place_of(*gone));
        };
        findings.push_back(std::ranges::any_of(plan.state.waivers, waives_it) ? as_waived(finding) : finding);
    }
    return findings;
}

std::vector<Waiver> waivers_for_what_is_gone(const Baseline& baseline, const Observation& observation) {
    std::vector<Waiver> waivers;
    for (const KnownDevice* gone : compare(baseline, observation).gone)
        if (gone->is_needed())
            waivers.push_back({"", waived::Device{{gone->name, place_of(*gone)}, gone->card.guid}});
    return waivers;
}

Findings tell_name_changes(const Baseline& baseline, const Baseline& last_boot, const Observation& observation) {
    const auto rules_differ = [&](const Baseline& then) { return then.rules_hash != observation.rules_hash; };
    const auto since_last_boot = compare(last_boot, observation).renamed;
    Findings findings;
    for (const auto& change : compare(baseline, observation).renamed) {
        const auto is_the_same = [&](const auto& c) {
            return c.now == change.now && c.before->name == change.before->name;
        };
        findings.push_back(name_changed(
            change, std::ranges::any_of(since_last_boot, is_the_same) ? "in the last boot" : "in an earlier boot",
            error_if(change.before->required && !rules_differ(baseline)),
            rules_differ(baseline) && baseline.rules_hash != 0));
    }

    // VFs come by the hundred, so one finding speaks for all.
    Findings of_vfs;
    for (const auto& change : since_last_boot)
        if (!contains(findings, change.now->name, &Finding::device))
            (change.now->card.kind == Kind::physical ? findings : of_vfs)
                .push_back(name_changed(change, "in the last boot", Severity::warning,
                                        rules_differ(last_boot) && last_boot.rules_hash != 0));
    if (!of_vfs.empty())
        findings.emplace_back(of_vfs.front()).message +=
            of_vfs.size() > 1 ? "; the same goes for " + count_of(of_vfs.size() - 1, "more device") : "";
    return findings;
}

Observation observe(const Inspection& context, const Record& record) {
    return {sightings_of(context.plan, record), context.host.deviceless, context.rules->hash(), context.plan.state.size,
            context.state_id()};
}

Baseline stored_baseline(const Inspection& context) {
    Baseline baseline = context.valid_record().baseline;
    const Boot* last = latest_boot(context, [](const Boot&) { return true; });
    if (!last || last->state_id() == context.state_id())
        return baseline;
    if (context.record->status != RecordFile::Status::valid) {
        baseline = last->seen;
        std::erase_if(baseline.devices, [](const KnownDevice& device) { return !device.is_needed(); });
        return baseline;
    }
    for (const auto& seen : last->seen.devices)
        for (auto& known : baseline.devices)
            if (seen.required && identity_of(seen.card, known.card) == Identity::same && known.name != seen.name) {
                known.name = seen.name;
                baseline.rules_hash = last->seen.rules_hash;
            }
    return baseline;
}

Evidence gather_evidence(const Inspection& context) {
    if (context.inactive() || context.host.confined)
        return {};
    const State& state = context.plan.state;
    Evidence evidence{observe(context, context.valid_record()), stored_baseline(context)};
    if (state.renewal != Renewal::none)
        evidence.baseline = updated(evidence.baseline, evidence.observation, state.renewal);
    const bool was_renewed = state.was_renewed || (context.this_boot() && context.this_boot()->renewed);
    if (const Boot* last = latest_boot(context, [&](const Boot& boot) { return &boot != context.this_boot(); });
        last && !was_renewed) {
        evidence.last_boot = last->seen;
        evidence.last_boot.size.reset();
    }
    return evidence;
}

} // namespace rdmaname
