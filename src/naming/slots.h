// The names that this machine should have. They are listed before any is given, so that none goes to another card.
#pragma once

#include "naming/state.h"

#include <set>

namespace rdmaname {

// From the record, a fixed name or {pos} that `expect` asks for, or {gpu}.
struct Slot {
    enum class Status { filled, absent, in_doubt, waived, passed_through };

    const Rule* rule = nullptr; // null if the record has it from a line that is now broken
    Assignment assignment{};    // the name is empty if an earlier line would give the card another
    std::optional<PciAddress> place{};
    std::vector<unsigned> gpus{};   // that it serves, as positions in Layout::gpus
    std::optional<Card> recorded{}; // the card for which the name is reserved
    bool is_demanded = false;       // by the rules, and not only by the record
    Status status = Status::absent;

    // Of a {gpu} line: the device that is to have it, and while it is absent an unknown card that is beside its GPU.
    std::optional<std::size_t> device{};
    std::optional<PciAddress> newcomer{};
    std::set<std::string> counts{}; // the patterns of other lines whose numbers rest on this card

    bool is_lacking() const {
        return status != Status::filled && status != Status::passed_through && assignment.required;
    }
};

struct GpuLine {
    const Rule* rule = nullptr;
    GpuPairing pairing{};                  // of the whole machine, in which absent cards and GPUs keep their places
    std::vector<std::size_t> candidates{}; // the devices that reach the line
    bool has_cards = false;                // present or not
    bool has_record = false;
    bool doubts_gpu_count = false;
    bool lacks_a_place = false; // of an absent card

    std::string place_doubt{}; // see DataDirect::doubt

    bool doubts_all_numbers() const { return doubts_gpu_count || !place_doubt.empty(); }
    bool is_inert() const { return !pairing.is_paired() && !has_record; }
    // Whether the PCI tree tells the number of the card there.
    bool is_sure_of(const PciAddress& function) const;
    std::string name_of(GpuNumber number) const { return rule->name.render({.gpu = number}); }
};

// A line with `expect` that has not the right number of devices, and no slots that would tell which it lacks.
struct Shortfall {
    const Rule* rule = nullptr;
    unsigned found = 0;
    std::vector<PciAddress> free_positions{};
};

// Devices are given by their positions in State::devices, and lines point into the rules.
struct Layout {
    std::vector<Slot> slots;
    std::vector<GpuLine> gpu_lines; // all whose conditions on the machine hold
    std::vector<Shortfall> shortfalls;
    std::vector<PciEndpoint> gpus; // with those that are known to be absent

    // Both null for a line without {gpu}. The first also for a device whose number is in doubt.
    const Slot* slot_of(std::size_t device) const;
    const GpuLine* gpu_line(const Rule* rule) const;
    std::vector<const Slot*> slots_in_doubt(const GpuLine& line, const GpuGroup& group) const;
    // Whether the line has nothing to say on this machine.
    bool is_inert(const Rule& rule, const Machine& machine) const;
};

// Also finds the line of each device.
Layout lay_out(State& state, const Rules& rules, const Host& host);

// Once names are assigned: tells which slots are filled, and drops those whose cards have gone to other lines.
void fill_slots(Layout& layout, const State& state, const Host& host);

// A slot that a line asks for.
Slot slot_of_line(const Rule& rule, std::string name, std::optional<PciAddress> place);
// Adds it, or if the record has that slot, gives the record's.
Slot& add_slot(std::vector<Slot>& slots, Slot slot);

} // namespace rdmaname
