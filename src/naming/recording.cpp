#include "naming/recording.h"

#include "naming/identity.h"

namespace rdmaname {

namespace {

// Cards that are not ours may come at a new address each time.
constexpr std::size_t most_absent_unmanaged = 32;

template <typename T>
void sort_by_card(std::vector<T>& list) {
    std::ranges::stable_sort(list, [](const T& a, const T& b) { return std::is_lt(pci_order(a.card, b.card)); });
}

// A card that came after the others had given up on it has the last number, which no whole boot would give it.
bool is_latecomer(const DeviceState& tracked, const Settling& settling, const Record& old) {
    const auto same_count = [&](const Entry& e) { return e.assignment.pattern == tracked.assignment->pattern; };
    return settling.timed_out && tracked.arrived > settling.first_done && tracked.assignment->number &&
           std::ranges::none_of(old.entries, same_count);
}

// By new rules or by --renumber. The old entries of its count no longer hold then, whole or not.
bool was_renamed(const Entry& entry, const Record& old) {
    const auto resembles = [&](const Entry& e) {
        return same_address(e.card, entry.card) || same_guid(e.card, entry.card);
    };
    const auto agrees = [&](const Entry& e) {
        return resembles(e) && e.assignment.pattern == entry.assignment.pattern &&
               same_slot(e.assignment, entry.assignment) && e.assignment.start == entry.assignment.start;
    };
    return std::ranges::any_of(old.entries, resembles) && std::ranges::none_of(old.entries, agrees);
}

std::vector<Entry> updated_entries(const Record& old, const Plan& plan) {
    auto incomplete = plan.awaited.patterns;
    for (const auto& tracked : plan.state.devices)
        if (tracked.is_required() && tracked.device.listed() &&
            (tracked.awaits_rename() || is_latecomer(tracked, plan.state.settling, old)))
            incomplete.insert(tracked.assignment->pattern);

    std::vector<Entry> entries;
    for (const auto& tracked : plan.state.devices)
        if (tracked.assignment && tracked.settled)
            entries.push_back(tracked.entry());
    for (const auto& reservation : plan.state.reservations)
        entries.push_back(reservation.entry);
    for (const auto& entry : entries)
        if (incomplete.contains(entry.assignment.pattern) && was_renamed(entry, old))
            incomplete.erase(entry.assignment.pattern);
    const auto unfit = std::stable_partition(
        entries.begin(), entries.end(), [&](const Entry& e) { return !incomplete.contains(e.assignment.pattern); });
    const std::vector<Entry> held_back(unfit, entries.end());
    entries.erase(unfit, entries.end());

    const auto fresh = static_cast<long>(entries.size());
    for (const auto& entry : old.entries) {
        if (!incomplete.contains(entry.assignment.pattern))
            continue;
        const auto in_its_slot = [&](const Entry& e) { return same_slot(e.assignment, entry.assignment); };
        // Its GUID under another line means that the card went there, unless the GUIDs were only dealt out anew.
        const bool still_held = std::ranges::any_of(held_back, in_its_slot);
        const auto replaces = [&](const Entry& e) {
            return in_its_slot(e) || (!still_held && same_guid(e.card, entry.card));
        };
        if (std::none_of(entries.begin(), entries.begin() + fresh, replaces))
            entries.push_back(entry);
    }
    sort_by_card(entries);
    return entries;
}

// A physical device whose name is not of our making.
bool is_unmanaged(const DeviceState& tracked) {
    return tracked.device.listed() && tracked.device.card.kind == Kind::physical && !tracked.device.sub_device &&
           (!tracked.assignment || tracked.assignment->keeps());
}

std::vector<UnmanagedDevice> updated_unmanaged(const Record& old, const State& state, const std::string& boot) {
    const auto earlier = recorded_unmanaged(state, old);
    std::vector<UnmanagedDevice> unmanaged_devices;
    for (std::size_t d = 0; d < state.devices.size(); d++) {
        const Device& device = state.devices[d].device;
        if (!is_unmanaged(state.devices[d]))
            continue;
        // Within the boot that first sees it the name may still change, as other udev rules get to it.
        if (earlier[d] && earlier[d]->boot != boot)
            unmanaged_devices.push_back({device.card, earlier[d]->name, earlier[d]->boot});
        else
            unmanaged_devices.push_back({device.card, device.name, boot});
    }

    std::size_t absent = 0;
    for (const auto& unmanaged : old.others) {
        const auto is_here = [&](const DeviceState& t) {
            return t.device.listed() &&
                   (same_address(t.device.card, unmanaged.card) || same_guid(t.device.card, unmanaged.card));
        };
        if (std::ranges::none_of(state.devices, is_here) && absent++ < most_absent_unmanaged)
            unmanaged_devices.push_back(unmanaged);
    }
    sort_by_card(unmanaged_devices);
    return unmanaged_devices;
}

std::vector<std::string> lines_behind(const Plan& plan) {
    std::set<const Rule*> rules;
    for (const auto& tracked : plan.state.devices)
        rules.insert(tracked.rule());
    for (const auto& slot : plan.slots)
        rules.insert(slot.rule);
    std::vector<std::string> lines;
    for (const Rule* rule : rules)
        if (rule && !rule->shipped)
            lines.push_back(rule->str());
    return lines;
}

} // namespace

bool may_record(const State& state, const Rules& rules, const Record& old) {
    return (state.settling.done() || (state.record_taken && state.waivers != old.waivers)) && rules.errors.empty();
}

Record updated_record(Record old, const Plan& plan, const RecordNews& news) {
    if (!plan.state.settling.done()) {
        old.waivers = plan.state.waivers;
        return old;
    }
    if (news.forget == Forget::unmanaged_names)
        old.others.clear();
    Record record;
    record.entries = updated_entries(old, plan);
    record.others = updated_unmanaged(old, plan.state, news.boot);
    record.accepted_idle = plan.state.accepted_idle;
    record.waivers = plan.state.waivers;
    record.gpus = plan.state.gpus.value_or(KnownGpus{});
    record.lines = lines_behind(plan);
    record.job_link = news.job_link ? news.job_link : old.job_link;
    return record;
}

std::vector<const UnmanagedDevice*> recorded_unmanaged(const State& state, const Record& record) {
    std::vector<std::size_t> positions;
    std::vector<const Card*> devices;
    for (std::size_t d = 0; d < state.devices.size(); d++)
        if (is_unmanaged(state.devices[d])) {
            positions.push_back(d);
            devices.push_back(&state.devices[d].device.card);
        }
    std::vector<const Card*> recorded;
    recorded.reserve(record.others.size());
    for (const auto& unmanaged : record.others)
        recorded.push_back(&unmanaged.card);

    std::vector<const UnmanagedDevice*> unmanaged_devices(state.devices.size());
    const Pairs pairs = pair_by_identity(devices, recorded);
    for (std::size_t i = 0; i < pairs.size(); i++)
        if (const auto e = pairs[i])
            unmanaged_devices[positions[i]] = &record.others[*e];
    return unmanaged_devices;
}

} // namespace rdmaname
