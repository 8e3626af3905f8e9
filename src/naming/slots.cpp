#include "naming/slots.h"

#include "model/text.h"
#include "naming/expects.h"
#include "naming/gpu_line.h"

namespace rdmaname {
namespace {

void add_recorded_slots(Layout& layout, const State& state, const Rules& rules) {
    for (const auto& [entry, from_record, superseded_at, provisional] : state.reservations)
        if (entry.card.kind == Kind::physical && superseded_at.empty())
            layout.slots.push_back({rules.at(entry.assignment.rule), entry.assignment, entry.card.pci, {}, entry.card});
}

bool is_filled(const Slot& slot, const State& state) {
    if (!slot.recorded)
        return slot.device.has_value();
    const auto fills = [&](const DeviceState& t) { return t.assignment && same_slot(*t.assignment, slot.assignment); };
    // A function that is merged into a bond may have left its name to the bond's device.
    const auto is_nameless_there = [&](const DeviceState& t) {
        return !t.assignment && t.device.presence == Presence::merged && t.device.card.pci == slot.place;
    };
    return std::ranges::any_of(state.devices, fills) || std::ranges::any_of(state.devices, is_nameless_there);
}

} // namespace

bool GpuLine::is_sure_of(const PciAddress& function) const {
    const GpuGroup* group = pairing.group_of(function);
    return !doubts_all_numbers() && !lacks_a_place && !(group && group->is_short());
}

const Slot* Layout::slot_of(std::size_t device) const {
    const auto found = std::ranges::find(slots, std::optional{device}, &Slot::device);
    return found == slots.end() ? nullptr : &*found;
}

const GpuLine* Layout::gpu_line(const Rule* rule) const {
    const auto found = std::ranges::find(gpu_lines, rule, &GpuLine::rule);
    return found == gpu_lines.end() ? nullptr : &*found;
}

std::vector<const Slot*> Layout::slots_in_doubt(const GpuLine& line, const GpuGroup& group) const {
    std::vector<const Slot*> found;
    for (const auto& slot : slots)
        if (slot.status == Slot::Status::in_doubt && slot.rule == line.rule && !slot.gpus.empty() &&
            contains(group.gpus, slot.gpus.front()))
            found.push_back(&slot);
    return found;
}

bool Layout::is_inert(const Rule& rule, const Machine& machine) const {
    const GpuLine* line = gpu_line(&rule);
    return line ? line->is_inert() : rule.inert(machine);
}

Slot slot_of_line(const Rule& rule, std::string name, std::optional<PciAddress> place) {
    return {.rule = &rule,
            .assignment = {std::move(name), rule.name.pattern(), std::nullopt, rule.start, !rule.optional, rule.origin},
            .place = place,
            .is_demanded = true};
}

Slot& add_slot(std::vector<Slot>& slots, Slot slot) {
    const Assignment& wanted = slot.assignment;
    auto same = std::ranges::find_if(slots, [&](const Slot& s) {
        return s.assignment.pattern == wanted.pattern && s.assignment.name == wanted.name && !wanted.name.empty();
    });
    // The record knows the card by the name that an earlier line has given it.
    if (same == slots.end() && slot.place && !slot.rule->follows_gpus())
        same = std::ranges::find_if(slots, [&](const Slot& s) { return s.recorded && s.place == slot.place; });
    if (same == slots.end())
        return slots.emplace_back(std::move(slot));
    same->is_demanded = true;
    same->assignment.required = same->assignment.required || wanted.required;
    same->counts.merge(slot.counts);
    return *same;
}

Layout lay_out(State& state, const Rules& rules, const Host& host) {
    for (auto& tracked : state.devices)
        tracked.match = {tracked.device.sub_device ? nullptr : rules.match(tracked.device.card, host.machine)};
    Layout layout;
    add_recorded_slots(layout, state, rules);
    if (rules.has_gpu_line(host.machine))
        follow_gpu_lines(layout, state, rules, host);
    else if (rules.has_serves())
        layout.gpus = host.topology.gpus;
    add_expected_slots(layout, state, rules, host);
    return layout;
}

void fill_slots(Layout& layout, const State& state, const Host& host) {
    for (const auto& reservation : state.reservations)
        if (!reservation.superseded_at.empty() && !reservation.provisional)
            for (auto& slot : layout.slots)
                if (slot.recorded == reservation.entry.card && !slot.is_demanded)
                    slot.assignment.required = false;
    for (auto& slot : layout.slots)
        if (is_filled(slot, state))
            slot.status = Slot::Status::filled;
        else if (std::ranges::any_of(
                     host.idle, [&](const PciFunction& f) { return f.pci == slot.place && f.is_passed_through(); }))
            slot.status = Slot::Status::passed_through;
}

} // namespace rdmaname
