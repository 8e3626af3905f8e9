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

void State::renew_baseline(Renewal how) {
    renewal = std::max(renewal, how);
    was_renewed = true;
}

const Slot* State::find(std::uint32_t index) const {
    return find_or_null(slots, [&](const Slot& s) { return s.device.index == index && s.device.listed(); });
}

std::vector<const Slot*> State::listed() const {
    return filtered(present(), [](const Slot* slot) { return slot->device.listed(); });
}

std::vector<const Slot*> State::present() const {
    std::vector<const Slot*> list;
    for (const auto& slot : slots)
        if (!slot.is_absent())
            list.push_back(&slot);
    return list;
}

std::size_t State::count(Presence presence) const {
    return static_cast<std::size_t>(
        std::ranges::count(slots, presence, [](const Slot& s) { return s.device.presence; }));
}

void State::tidy() {
    std::erase_if(slots, [](const Slot& slot) { return slot.is_absent() && !slot.remembered && !slot.assignment; });
    const auto before = [](const Slot& a, const Slot& b) {
        const auto order = pci_order(a.card(), b.card());
        return std::is_eq(order) ? a.device.index < b.device.index : std::is_lt(order);
    };
    if (!std::ranges::is_sorted(slots, before))
        std::ranges::stable_sort(slots, before);
}

Slot* State::find_by_devpath(std::string_view devpath) {
    std::vector<Slot*> children;
    for (auto& slot : slots)
        if (slot.device.listed() && slot.device.parent == directory_name(directory_name(devpath)))
            children.push_back(&slot);
    for (Slot* child : children)
        if (child->device.name == base_name(devpath))
            return child;
    for (Slot* child : children)
        if (child->first_name == base_name(devpath))
            return child;
    // All software devices have one parent.
    return children.size() == 1 && children.front()->card().kind != Kind::software ? children.front() : nullptr;
}

} // namespace rdmaname
