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

} // namespace rdmaname
