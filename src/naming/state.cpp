#include "naming/state.h"

#include "model/text.h"

namespace rdmaname {

namespace {

// The helper reads the state at every event, so it must not grow with uptime.
constexpr std::size_t most_kept = 64;

template <typename T>
void push_bounded(std::vector<T>& list, T item) {
    if (list.size() >= most_kept)
        list.erase(list.begin());
    list.push_back(std::move(item));
}

} // namespace

Entry DeviceState::entry() const {
    Entry entry{device.card, assignment.value()};
    if (device.card.kind == Kind::physical && device.card.pci) {
        entry.bridges = device.endpoint().path;
        entry.bridges.pop_back();
    }
    return entry;
}

Device ReservedName::device() const {
    return {Device::no_index, "", devpath_of(entry.bridges) + "/" + entry.card.place(), false, entry.card,
            Presence::absent};
}

void State::note(Time time, Code code, std::string device, std::string message) {
    const unsigned serial = notes.empty() ? 1 : notes.back().serial + 1;
    push_bounded(notes, {serial, time, code, std::move(device), std::move(message)});
}

void State::warn(Finding finding) {
    if (!contains(warnings, finding))
        push_bounded(warnings, std::move(finding));
}

const DeviceState* State::find(std::uint32_t index) const {
    const auto found = std::ranges::find_if(
        devices, [&](const DeviceState& t) { return t.device.index == index && t.device.listed(); });
    return found == devices.end() ? nullptr : &*found;
}

std::vector<const DeviceState*> State::listed() const {
    std::vector<const DeviceState*> list;
    for (const auto& tracked : devices)
        if (tracked.device.listed())
            list.push_back(&tracked);
    return list;
}

std::size_t State::count(Presence presence) const {
    return static_cast<std::size_t>(
        std::ranges::count(devices, presence, [](const DeviceState& t) { return t.device.presence; }));
}

void State::sort_devices() {
    const auto before = [](const DeviceState& a, const DeviceState& b) {
        const auto order = pci_order(a.device.card, b.device.card);
        return std::is_eq(order) ? a.device.index < b.device.index : std::is_lt(order);
    };
    if (!std::ranges::is_sorted(devices, before))
        std::ranges::sort(devices, before);
}

void State::sort_reservations() {
    const auto before = [](const ReservedName& a, const ReservedName& b) {
        return std::is_lt(pci_order(a.entry.card, b.entry.card));
    };
    if (!std::ranges::is_sorted(reservations, before))
        std::ranges::stable_sort(reservations, before);
}

const Waiver* State::waiver_of(const Device& device) const {
    const auto found = std::ranges::find_if(waivers, [&](const Waiver& waiver) {
        return waiver.kind == Waiver::Kind::device && !device.sub_device &&
               waiver.is_for(device.name, device.card.pci ? device.card.place() : "");
    });
    return found == waivers.end() ? nullptr : &*found;
}

std::optional<std::size_t> find_by_devpath(const std::vector<DeviceState>& devices, std::string_view devpath) {
    const auto name = base_name(devpath);
    const auto parent = directory_name(directory_name(devpath));
    std::vector<std::size_t> children;
    for (std::size_t d = 0; d < devices.size(); d++)
        if (devices[d].device.listed() && devices[d].device.parent == parent)
            children.push_back(d);

    for (const std::size_t d : children)
        if (devices[d].device.name == name)
            return d;
    for (const std::size_t d : children)
        if (devices[d].first_name == name)
            return d;
    // All software devices have one parent.
    if (children.size() == 1 && devices[children.front()].device.card.kind != Kind::software)
        return children.front();
    return std::nullopt;
}

} // namespace rdmaname
