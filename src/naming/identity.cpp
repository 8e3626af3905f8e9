#include "naming/identity.h"

#include <algorithm>

namespace rdmaname {

namespace {

using Cards = std::vector<const Card*>;
using Likeness = bool (*)(const Card&, const Card&);

std::optional<std::size_t> find_like(const Cards& entries, const Card& card, Likeness like) {
    for (std::size_t e = 0; e < entries.size(); e++)
        if (like(card, *entries[e]))
            return e;
    return std::nullopt;
}

bool same_address_and_guid(const Card& a, const Card& b) {
    return same_address(a, b) && a.guid == b.guid;
}

bool buses_shifted(const Cards& devices, const Cards& entries) {
    std::vector<std::size_t> recognised;
    bool new_address = false;
    for (const Card* device : devices) {
        new_address = new_address || !find_like(entries, *device, same_address);
        if (const auto e = find_like(entries, *device, same_guid))
            recognised.push_back(*e);
    }
    return new_address && std::is_sorted(recognised.begin(), recognised.end());
}

bool order_separates_a_guid(const Cards& devices, const Cards& entries) {
    for (std::size_t d = 0; d < devices.size(); d++)
        if (!same_guid(*devices[d], *entries[d]) && find_like(entries, *devices[d], same_guid))
            return true;
    return false;
}

} // namespace

Pairs pair_by_identity(const Cards& devices, const Cards& entries) {
    Pairs pairs(devices.size());
    std::vector<bool> taken(entries.size());
    const auto pair_by = [&](Likeness like) {
        for (std::size_t d = 0; d < devices.size(); d++)
            for (std::size_t e = 0; e < entries.size() && !pairs[d]; e++)
                if (!taken[e] && like(*devices[d], *entries[e])) {
                    pairs[d] = e;
                    taken[e] = true;
                }
    };
    // Both tests agree on these; it matters where one function has several devices.
    pair_by(same_address_and_guid);
    if (buses_shifted(devices, entries))
        pair_by(same_guid);
    pair_by(same_address);
    pair_by(same_guid);
    return pairs;
}

Pairs pair_required(const Cards& devices, const Cards& entries) {
    if (devices.size() != entries.size() || order_separates_a_guid(devices, entries))
        return pair_by_identity(devices, entries);
    Pairs pairs;
    for (std::size_t d = 0; d < devices.size(); d++)
        pairs.emplace_back(d);
    return pairs;
}

Pairs pair_optional(const Cards& devices, const Cards& entries, const std::vector<std::size_t>& preference) {
    Pairs pairs = pair_by_identity(devices, entries);
    std::vector<bool> taken(entries.size());
    for (const auto& e : pairs)
        if (e)
            taken[*e] = true;

    auto next = preference.begin();
    for (auto& e : pairs) {
        next = std::find_if(next, preference.end(), [&](std::size_t candidate) { return !taken[candidate]; });
        if (!e && next != preference.end())
            e = *next++;
    }
    return pairs;
}

Pairs find_reservations(const State& state, Kind kind) {
    std::vector<std::size_t> open;
    Cards devices;
    for (std::size_t d = 0; d < state.devices.size(); d++)
        if (const DeviceState& tracked = state.devices[d]; !(tracked.settled && tracked.assignment) &&
                                                           tracked.device.card.kind == kind &&
                                                           !tracked.device.sub_device) {
            open.push_back(d);
            devices.push_back(&tracked.device.card);
        }
    std::vector<std::size_t> reserved;
    Cards entries;
    for (std::size_t v = 0; v < state.reservations.size(); v++)
        if (const Card& card = state.reservations[v].entry.card; card.kind == kind) {
            reserved.push_back(v);
            entries.push_back(&card);
        }
    Pairs found(state.devices.size());
    const Pairs pairs = pair_by_identity(devices, entries);
    for (std::size_t i = 0; i < pairs.size(); i++)
        if (const auto e = pairs[i])
            found[open[i]] = reserved[*e];
    return found;
}

} // namespace rdmaname
