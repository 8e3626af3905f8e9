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

void State::note(Time time, Code code, std::string device, std::string message) {
    const unsigned serial = notes.empty() ? 1 : notes.back().serial + 1;
    push_bounded(notes, {serial, time, code, std::move(device), std::move(message)});
}

void State::warn(Finding finding) {
    if (!contains(warnings, finding))
        push_bounded(warnings, std::move(finding));
}

const DeviceState* State::find(std::uint32_t index) const {
    const auto found = std::ranges::find_if(devices, [&](const DeviceState& t) { return t.device.index == index; });
    return found == devices.end() ? nullptr : &*found;
}

std::vector<const DeviceState*> State::all() const {
    std::vector<const DeviceState*> both;
    for (const auto* list : {&devices, &unlisted})
        for (const auto& tracked : *list)
            both.push_back(&tracked);
    std::ranges::inplace_merge(both, both.begin() + std::ssize(devices), [](const auto* a, const auto* b) {
        return std::is_lt(pci_order(a->device.card, b->device.card));
    });
    return both;
}

std::size_t State::count(Presence presence) const {
    return static_cast<std::size_t>(std::ranges::count(presence == Presence::listed ? devices : unlisted, presence,
                                                       [](const DeviceState& t) { return t.device.presence; }));
}

std::optional<std::size_t> find_by_devpath(const std::vector<DeviceState>& devices, std::string_view devpath) {
    const auto name = base_name(devpath);
    const auto parent = directory_name(directory_name(devpath));
    std::vector<std::size_t> children;
    for (std::size_t d = 0; d < devices.size(); d++)
        if (devices[d].device.parent == parent)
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
