#include "naming/expects.h"

#include "model/text.h"

namespace rdmaname {
namespace {

class Census {
public:
    Census(const Rule& rule, Layout& layout, const State& state, const Machine& machine)
        : rule_{rule}, layout_{layout}, machine_{machine} {
        for (const auto& tracked : state.devices) {
            const Device& device = tracked.device;
            if (tracked.rule() == &rule && device.presence != Presence::merged && rule.expects_card(device.card))
                found_++;
            if (!rule.positions.empty() && device.card.pci && device.card.kind != Kind::sf && !device.sub_device)
                by_address_.emplace(*device.card.pci, &tracked);
        }
        // Enough lost cards leave nothing to pair, and that must not silence the line that expects them.
        if (const GpuLine* line = layout.gpu_line(&rule); line && line->is_inert())
            found_ = static_cast<unsigned>(line->candidates.size());
    }

    void take() {
        if (rule_.expect.size() > 1 && !rule_.positions.empty()) {
            check_first_positions();
            return;
        }
        if (rule_.is_expected(found_))
            return;
        for (auto& slot : layout_.slots)
            slot.is_demanded = slot.is_demanded || slot.rule == &rule_;
        std::vector<PciAddress> free;
        std::ranges::copy_if(rule_.positions, std::back_inserter(free), [&](const PciAddress& address) {
            return !by_address_.contains(address) || by_address_.at(address)->rule() != &rule_;
        });
        if (found_ + free.size() == rule_.expect.front())
            for (const auto& address : free)
                add_slot(layout_.slots, slot_of_line(rule_, rule_.name_at(address), address));
        else if (rule_.expect == std::vector{1U} && rule_.name.is_plain())
            add_slot(layout_.slots, slot_of_line(rule_, rule_.name.pattern(), std::nullopt));
        else
            layout_.shortfalls.push_back({&rule_, found_, free});
    }

private:
    // With a list in `expect`, the cards are at the first addresses. A card there counts whichever line names it, so an
    // earlier line makes no hole, and the numbers of an earlier count rest on the absent cards too.
    void check_first_positions() {
        std::vector<bool> filled;
        std::size_t cards = 0;
        std::size_t reach = 0;
        std::set<std::string> patterns;
        for (const auto& address : rule_.positions) {
            const auto there = by_address_.find(address);
            filled.push_back(there != by_address_.end() && rule_.fits(there->second->device.card, machine_));
            if (const Rule* line = filled.back() ? there->second->rule() : nullptr;
                line && (line == &rule_ || !line->optional)) {
                cards++;
                reach = filled.size();
                patterns.insert(line->name.pattern());
            }
        }
        const auto wanted = std::ranges::lower_bound(rule_.expect, reach <= rule_.expect.back() ? reach : cards);
        if (wanted == rule_.expect.end() || *wanted > filled.size()) {
            layout_.shortfalls.push_back({&rule_, found_});
            return;
        }
        const bool gives_names = reach == 0 || patterns.contains(rule_.name.pattern());
        for (std::size_t position = 0; position < *wanted; position++)
            if (const PciAddress& address = rule_.positions[position]; !filled[position]) {
                Slot slot = slot_of_line(rule_, gives_names ? rule_.name_at(address) : "", address);
                slot.counts = patterns;
                add_slot(layout_.slots, slot);
            }
    }

    const Rule& rule_;
    Layout& layout_;
    const Machine& machine_;
    unsigned found_ = 0;
    std::map<PciAddress, const DeviceState*> by_address_;
};

// Of an edited line and its retained version, only one has a say: the retained one for as long as it has devices.
bool gives_way(const Rule& rule, const State& state) {
    const auto has_it = [&](const DeviceState& t) {
        return t.rule() && t.rule()->retained && (t.rule() == &rule || t.rule()->retained->edited == rule.origin);
    };
    return rule.retained.has_value() != std::ranges::any_of(state.devices, has_it);
}

} // namespace

void add_expected_slots(Layout& layout, const State& state, const Rules& rules, const Host& host) {
    for (const auto& rule : rules.lines)
        if (!rule.expect.empty() && !rule.inert(host.machine) && !gives_way(rule, state) &&
            !(layout.is_inert(rule, host.machine) && layout.gpus.empty()))
            Census{rule, layout, state, host.machine}.take();
}

} // namespace rdmaname
