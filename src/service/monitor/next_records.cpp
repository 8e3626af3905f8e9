#include "monitor/next_records.h"

#include "model/identity.h"
#include "model/text.h"
#include "ports/job_ports.h"
#include "verdict/changes.h"
#include "verdict/verdict.h"

namespace rdmaname {
namespace {

bool has_slot_of(const std::vector<Entry>& entries, const Assignment& assignment) {
    return std::ranges::any_of(entries, [&](const Entry& e) { return same_slot(e.assignment, assignment); });
}

// A card that came after the timeout got the last number, which it would not get in a boot where it is on time.
bool is_latecomer(const Slot& slot, const Settling& settling, const std::vector<Entry>& old) {
    const auto same_count = [&](const Entry& e) { return e.assignment.pattern == slot.assignment->pattern; };
    return settling.timed_out && slot.arrived > settling.first_done && slot.assignment->number &&
           std::ranges::none_of(old, same_count);
}

// Whether new rules or --renumber have renamed the card. The old entries of its count are void then.
bool was_renamed(const Entry& entry, const std::vector<Entry>& old) {
    const auto resembles = [&](const Entry& e) { return identity_of(entry.card, e.card) != Identity::unrelated; };
    const auto agrees = [&](const Entry& e) {
        return resembles(e) && e.assignment.pattern == entry.assignment.pattern &&
               same_slot(e.assignment, entry.assignment) && e.assignment.start == entry.assignment.start;
    };
    return std::ranges::any_of(old, resembles) && std::ranges::none_of(old, agrees);
}

// An optional card is recorded before its name is final, since the machine may be shut down once `wait` has returned.
std::vector<Entry> entries_of(const State& state) {
    const auto is_recorded = [](const Slot& s) {
        return !s.is_absent() && s.assignment && (s.settled || s.card().kind == Kind::physical);
    };
    std::vector<Entry> entries;
    for (const auto& slot : state.slots)
        if (is_recorded(slot))
            entries.push_back(slot.entry());
    for (const auto& slot : state.slots)
        if (const auto& memory = slot.remembered;
            memory && !is_recorded(slot) && !memory->has_lapsed && !has_slot_of(entries, memory->assignment))
            entries.push_back(*memory);
    return entries;
}

std::vector<Entry> updated_entries(const std::vector<Entry>& old, const Plan& plan) {
    auto incomplete = plan.incomplete;
    for (const Slot* slot : plan.state.listed())
        if (slot->is_required() && (slot->awaits_rename() || is_latecomer(*slot, plan.state.settling, old)))
            incomplete.insert(slot->assignment->pattern);

    std::vector<Entry> entries = entries_of(plan.state);
    for (const auto& entry : entries)
        if (incomplete.contains(entry.assignment.pattern) && was_renamed(entry, old))
            incomplete.erase(entry.assignment.pattern);
    const auto is_incomplete = [&](const Entry& e) { return incomplete.contains(e.assignment.pattern); };
    const auto held_back = filtered(entries, is_incomplete);
    std::erase_if(entries, is_incomplete);

    // An old entry whose slot has ended is of a card that has gone to another rule.
    for (const auto& entry : old)
        if (is_incomplete(entry) && has_slot_of(held_back, entry.assignment) && !has_slot_of(entries, entry.assignment))
            entries.push_back(entry);
    sort_by_card(entries);
    return entries;
}

// A slot's waiver is written with the name and the place of its entry, by which take_record() knows it again.
std::vector<Waiver> waivers_of(const State& state, const std::vector<Entry>& entries) {
    std::vector<Waiver> waivers = state.waivers;
    for (const auto& slot : state.slots) {
        if (!slot.waiver || (slot.is_absent() && !slot.remembered))
            continue;
        const auto& name = slot.remembered ? std::optional{slot.remembered->assignment} : slot.assignment;
        const auto entry =
            std::ranges::find_if(entries, [&](const Entry& e) { return name && same_slot(e.assignment, *name); });
        const Card& card = entry != entries.end() ? entry->card : slot.card();
        Waiver& waiver = waivers.emplace_back(*slot.waiver);
        waiver.pattern = name ? name->pattern : "";
        auto* device = std::get_if<waived::Device>(&waiver.subject);
        waived::Card& subject = device ? *device : std::get<waived::Card>(waiver.subject);
        subject.name = name ? name->name : slot.device.name;
        subject.place = card.pci ? card.place() : "";
    }
    return waivers;
}

void add_ports(Observation& observation, const Listing& listing) {
    for (const auto& listed : listing.devices)
        for (auto& [device, status] : observation.sightings) {
            if (listed.device.card.kind != Kind::physical || listed.device.sub_device ||
                device.card != listed.device.card)
                continue;
            device.for_jobs = is_meant_for_jobs(listing, listed);
            for (const auto& port : listed.details.ports)
                if (port.active())
                    device.active_ports.insert(port.number);
        }
}

// Sub-devices are numbered as they come, and rdma-core's rule renames some of them.
std::vector<KnownDevice> devices_for_history(const State& state, const Baseline& baseline) {
    std::vector<KnownDevice> devices;
    for (const Slot* slot : state.present()) {
        if (slot->device.presence == Presence::lag_member || slot->device.sub_device)
            continue;
        // A pod's name for the device ends with the pod.
        const bool is_away = !slot->device.listed() && slot->is_named_by_us();
        const std::string& name = is_away ? slot->assignment->name : slot->device.name;
        const auto known = std::ranges::find_if(baseline.devices, [&](const KnownDevice& d) {
            return d.name == name && identity_of(slot->card(), d.card) == Identity::same;
        });
        KnownDevice& device = devices.emplace_back(
            known != baseline.devices.end() && known->is_needed() ? *known : KnownDevice{{}, name});
        device.card = {};
        std::tie(device.card.pci, device.card.sf, device.card.guid) =
            std::tie(slot->card().pci, slot->card().sf, slot->card().guid);
        if (device.is_needed() && !device.has_rule)
            std::tie(device.card.pci_id, device.card.link) = std::tie(slot->card().pci_id, slot->card().link);
        device.boot.clear();
    }
    return devices;
}

void add_events(Boot& boot, const Inspection& context, std::string (*utc_time)(Time)) {
    if (boot.state_id() != context.state_id())
        boot.restart = {context.state_id(), boot.events.empty() ? 0 : boot.events.back().serial, boot.repairs};
    const auto [id, last_serial, repairs] = boot.restart.value_or(Boot::Restart{});
    boot.repairs = repairs + context.plan.state.repairs;
    for (const auto& note : context.plan.state.notes)
        if (boot.events.empty() || last_serial + note.serial > boot.events.back().serial)
            boot.events.push_back(
                {last_serial + note.serial, utc_time(note.time), note.code, note.device, note.message});
    if (boot.events.size() > most_events_a_boot)
        boot.events.erase(boot.events.begin(), boot.events.end() - most_events_a_boot);
}

// A driver is unloaded before its upgrade and at a shutdown. That is no fault of the names.
bool is_driver_unloaded(const Inspection& context) {
    const auto lacks_its_module = [&](const Slot& s) {
        return s.is_absent() && s.card().pci && context.host.drivers.absent_modules.contains(*s.card().pci);
    };
    return context.plan.state.present().empty() || std::ranges::any_of(context.plan.state.slots, lacks_its_module);
}

} // namespace

Record updated_record(Record record, const Plan& plan) {
    const State& state = plan.state;
    if (state.settling.done()) {
        record.entries =
            updated_entries(is_resize(record.baseline.size, state.size) ? std::vector<Entry>{} : record.entries, plan);
        record.accepted_deviceless = state.accepted_deviceless;
        record.gpus = state.gpus.value_or(KnownGpus{});
    }
    record.waivers = waivers_of(state, record.entries);
    return record;
}

std::optional<Record> next_record(const Inspection& context, const Listing& listing) {
    if (!context.rules->errors.empty() || !context.plan.state.record_taken)
        return std::nullopt;
    const Record& old = context.valid_record();
    Record record = updated_record(old, context.plan);
    if (!context.plan.state.settling.done())
        return record.waivers == old.waivers ? std::nullopt : std::optional{record};

    Observation observation = observe(context, record);
    add_ports(observation, listing);
    record.baseline = updated(stored_baseline(context), observation, context.plan.state.renewal);
    const bool has_devices = !record.entries.empty() || !record.baseline.devices.empty();
    // A host that has never had an RDMA device has nothing to tell.
    if (!has_devices && record.waivers.empty() && record.accepted_deviceless.empty() && record.gpus.count == 0 &&
        old == Record{})
        return std::nullopt;
    record.shipped = has_devices ? std::optional{context.active_rules.files.shipped} : std::nullopt;
    return record;
}

std::optional<Boot> next_history_line(const Inspection& context, const Baseline& baseline,
                                      std::string (*utc_time)(Time)) {
    const State& state = context.plan.state;
    const Boot* own = context.this_boot();
    // A boot that waits for a card is written at once, so that it is in the history even if it ends there.
    if (!context.is_settled() && (own || state.settling.phase != Settling::Phase::awaiting))
        return std::nullopt;

    Boot boot = own ? *own : Boot{.id = context.state_id(), .time = utc_time(Time{0}), .settled = false};
    boot.machine = context.active_rules.machine.value_or("");
    add_events(boot, context, utc_time);
    if (!boot.settled || !is_driver_unloaded(context) || state.renewal != Renewal::none) {
        if (!boot.settled || !boot.restart)
            boot.settled_after = context.settled_after().value_or(Time{0});
        boot.settled = context.is_settled();
        boot.findings = name_findings(context);
        boot.seen = {devices_for_history(state, baseline), context.rules->hash(), state.size};
        boot.renewed = boot.renewed || state.was_renewed;
        const auto [observation, unused, last_boot] = gather_evidence(context);
        for (const auto& [before, now] :
             boot.settled ? compare(last_boot, observation).renamed : std::vector<Differences::NameChange>{})
            if (!contains(boot.changes, before->name, &Boot::Change::was))
                boot.changes.push_back({now->name, before->name});
        // Other udev rules may have been at work on the device when it was first seen.
        std::erase_if(boot.changes, [&](const Boot::Change& c) {
            return !boot.renewed && !contains(boot.seen.devices, c.name, &KnownDevice::name);
        });
    }

    const auto earlier = context.recent_boots.size() - (own ? 1 : 0);
    if (earlier == 0 && boot.seen.devices.empty() && boot.findings.empty())
        return std::nullopt;
    boot.count_on_from(earlier > 0 ? &context.recent_boots[earlier - 1] : nullptr);
    return boot;
}

} // namespace rdmaname
