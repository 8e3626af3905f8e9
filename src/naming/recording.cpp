#include "naming/recording.h"

#include "naming/pairing.h"

namespace rdmaname {

namespace {

// Cards that are not ours may come at a new address each time.
constexpr std::size_t most_absent_sightings = 32;

template <typename T>
void sort_by_card(std::vector<T>& list) {
    std::stable_sort(list.begin(), list.end(),
                     [](const T& a, const T& b) { return std::is_lt(pci_order(a.card, b.card)); });
}

std::vector<Entry> updated_entries(const Record& old, const Plan& plan) {
    auto incomplete = plan.awaited.patterns;
    for (const auto& tracked : plan.state.devices)
        if (tracked.claim && tracked.claim->required && tracked.owed)
            incomplete.insert(tracked.claim->pattern);

    std::vector<Entry> entries;
    for (const auto& tracked : plan.state.devices)
        if (tracked.claim && tracked.settled)
            entries.push_back({tracked.device.card, *tracked.claim});
    for (const auto& vacancy : plan.state.vacancies)
        entries.push_back(vacancy.entry);
    const auto unfit = std::stable_partition(entries.begin(), entries.end(),
                                             [&](const Entry& e) { return !incomplete.contains(e.claim.pattern); });
    const std::vector<Entry> held_back(unfit, entries.end());
    entries.erase(unfit, entries.end());

    const auto fresh = static_cast<long>(entries.size());
    for (const auto& entry : old.entries) {
        if (!incomplete.contains(entry.claim.pattern))
            continue;
        const auto in_its_slot = [&](const Entry& e) { return same_slot(e.claim, entry.claim); };
        // Its GUID under another line means that the card went there, unless the GUIDs were only dealt out anew.
        const bool still_held = std::any_of(held_back.begin(), held_back.end(), in_its_slot);
        const auto replaces = [&](const Entry& e) {
            return in_its_slot(e) || (!still_held && same_guid(e.card, entry.card));
        };
        if (std::none_of(entries.begin(), entries.begin() + fresh, replaces))
            entries.push_back(entry);
    }
    sort_by_card(entries);
    return entries;
}

std::vector<Sighting> updated_sightings(const Record& old, const State& state, const std::string& boot) {
    const auto earlier = earlier_sightings(state, old);
    std::vector<Sighting> sightings;
    for (std::size_t d = 0; d < state.devices.size(); d++) {
        const Device& device = state.devices[d].device;
        if (!left_alone(state.devices[d]))
            continue;
        // Within the boot that first sees it the name may still change, as other udev rules get to it.
        if (earlier[d] && earlier[d]->boot != boot)
            sightings.push_back({device.card, earlier[d]->name, earlier[d]->boot});
        else
            sightings.push_back({device.card, device.name, boot});
    }

    std::size_t absent = 0;
    for (const auto& sighting : old.others) {
        const auto is_here = [&](const Tracked& t) {
            return same_address(t.device.card, sighting.card) || same_guid(t.device.card, sighting.card);
        };
        if (std::none_of(state.devices.begin(), state.devices.end(), is_here) && absent++ < most_absent_sightings)
            sightings.push_back(sighting);
    }
    sort_by_card(sightings);
    return sightings;
}

} // namespace

bool may_record(const State& state, const Rules& rules) {
    return state.settling.done && rules.errors.empty();
}

Record updated_record(const Record& old, const Plan& plan, const std::string& boot) {
    Record record;
    record.entries = updated_entries(old, plan);
    record.others = updated_sightings(old, plan.state, boot);
    record.accepted_idle = plan.state.accepted_idle;
    return record;
}

bool left_alone(const Tracked& tracked) {
    return tracked.device.card.kind == Kind::physical && !tracked.device.sub_device &&
           (!tracked.claim || tracked.claim->keeps());
}

std::vector<const Sighting*> earlier_sightings(const State& state, const Record& record) {
    std::vector<std::size_t> positions;
    std::vector<const Card*> devices;
    for (std::size_t d = 0; d < state.devices.size(); d++)
        if (left_alone(state.devices[d])) {
            positions.push_back(d);
            devices.push_back(&state.devices[d].device.card);
        }
    std::vector<const Card*> recorded;
    recorded.reserve(record.others.size());
    for (const auto& sighting : record.others)
        recorded.push_back(&sighting.card);

    std::vector<const Sighting*> sightings(state.devices.size());
    const Pairs pairs = pair_by_identity(devices, recorded);
    for (std::size_t i = 0; i < pairs.size(); i++)
        if (const auto e = pairs[i])
            sightings[positions[i]] = &record.others[*e];
    return sightings;
}

} // namespace rdmaname
