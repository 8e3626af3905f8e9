// A slot is all that is stored about a name.
#pragma once

#include "rules/rule.h"

#include <variant>

namespace rdmaname {

// A name, and what its rule said of it.
struct Assignment {
    std::string name;
    std::string pattern;            // the name as the rule spells it
    std::optional<unsigned> number; // its {n}; `keep` rules are numbered too, unseen, to tell their cards apart
    unsigned start = 0;
    bool required = false;
    RuleId rule;
    bool fabric = false;
    bool altname = false;
    std::vector<unsigned> gpus{}; // the GPUs served, by {gpu} or `serves`, as positions in Plan::gpus
    bool is_orphaned = false;     // no rule matches the card any more, and the name holds until `apply`

    bool keeps() const { return pattern == NameTemplate::keep; }
    bool operator==(const Assignment&) const = default;
};

Assignment assignment_by(const Rule& rule, std::string name, const Card& card);
// Whether one assignment takes the place of the other.
bool same_slot(const Assignment& a, const Assignment& b);

// What a waiver can be for.
namespace waived {

// A card is absent from its slot. The waiver ends when the slot is filled.
struct Card {
    std::string name{};
    std::string place{}; // as Card::place() has it, if it is known

    // A name can be changed and a place cannot, so the place counts where both are known.
    bool is(const std::string& its_name, const std::string& its_place) const {
        return !place.empty() && !its_place.empty() ? place == its_place : name == its_name;
    }
    bool operator==(const Card&) const = default;
};

// A device does not work, or has no slot and is gone. The waiver ends when the device works.
struct Device : Card {
    Guid guid{};
    std::optional<unsigned> port{}; // the port that must be active for the waiver to end

    bool operator==(const Device&) const = default;
};

// The rule with these conditions has so many devices, which is not what it expects.
struct Count {
    std::string conditions{};
    unsigned devices = 0;

    bool operator==(const Count&) const = default;
};

struct Gpu {
    std::string place{};

    bool operator==(const Gpu&) const = default;
};

// There are so many GPUs, and it is not known which are gone.
struct GpuCount {
    unsigned gpus = 0;

    bool operator==(const GpuCount&) const = default;
};

} // namespace waived

// What `accept --force` has excused on this machine. One waiver is for one thing.
struct Waiver {
    std::string pattern{}; // of the rule, if there is one
    std::variant<waived::Card, waived::Device, waived::Count, waived::Gpu, waived::GpuCount> subject{};

    // Null if its subject is of another kind.
    template <typename Subject>
    const Subject* as() const {
        return std::get_if<Subject>(&subject);
    }
    const waived::Card* card_or_device() const {
        return as<waived::Card>() ? as<waived::Card>() : as<waived::Device>();
    }
    bool operator==(const Waiver&) const = default;
};

// A card and its final name, as the record has them.
struct Entry {
    Card card;
    Assignment assignment;
    PciPath bridges{}; // above a physical card, so that it keeps its place beside a GPU while it is absent

    bool operator==(const Entry&) const = default;
};

struct Memory : Entry {
    bool is_from_record = false; // false if the device has left in this boot
    bool is_outdated = false;    // the rules no longer give that name, so each plan works one out anew
    bool has_lapsed = false;     // the VM was resized, so the card is neither awaited nor recorded while it is absent
};

// What each plan works out about a slot. None of it is stored.
struct SlotPlan {
    const Rule* rule = nullptr;
    std::string previous_name{};          // the name that the last plan assigned
    std::string gpu_name{};               // the name that a {gpu} rule has for the card
    std::vector<unsigned> gpus{};         // the GPUs served under that rule, as positions in Plan::gpus
    bool is_ambiguous = false;            // its GPU's number is not known, since a GPU or a card is missing
    bool is_demanded = false;             // the rules ask for the absent card, and not only the record
    bool is_passed_through = false;       // the absent card is bound to vfio
    std::optional<PciAddress> newcomer{}; // an unknown card that is beside the absent card's GPU
    std::set<std::string> counts{};       // the patterns of other rules whose numbers rest on the absent card
};

// A card, which may be present, remembered or only asked for by a rule, and its name if it has one.
struct Slot : SlotPlan {
    // Whether we have yet to give the device its assigned name, or to take a provisional one back. This is stored
    // before the rename, which is what tells a rename that was cut short from somebody else's.
    enum class Renaming { done, pending, blocked };
    // Whether the kernel gave the device a number that was free only because we had renamed another. It gets its own
    // number once udev is done with its add event, since other udev rules know it by the name in that event.
    enum class Displaced { no, until_udev_is_done, yes };

    Device device;
    std::optional<Assignment> assignment{};
    bool settled = false; // the device is there, and its name is final
    // Until the slot is settled: the card that last had it for good. A device takes the slot over only provisionally,
    // since that card may yet come.
    std::optional<Memory> remembered{};
    std::optional<Waiver> waiver{};

    std::string first_name{};  // the name first seen, under which its add event may still be queued
    std::string kernel_name{}; // the name that it would have got, had we renamed nothing
    Time arrived{};
    Time presence_since{};
    bool registering = false; // assumed until its add event has been seen
    Renaming renaming = Renaming::done;
    Displaced displaced = Displaced::no;
    std::optional<Time> renamed_at{}; // since when a VF or a sub-function has had another program's name
    unsigned repairs = 0;             // in a row, each soon after the last
    Time last_repair{};
    bool contested = false;

    static Slot of_device(const Device& device, Time now);
    static Slot of_memory(Memory memory);
    // For a card that a rule asks for, and that the machine has never had.
    static Slot of_demand(const Rule& rule, std::string name, std::optional<PciAddress> place);

    const Card& card() const { return device.card; }
    bool is_absent() const { return device.presence == Presence::absent; }
    // Whether a required card is absent, waived or not.
    bool is_missing() const;
    bool is_awaited() const { return is_missing() && !waiver; }
    bool is_orphaned() const { return assignment && assignment->is_orphaned; }
    bool has_broken_device() const { return !is_absent() && waiver && waiver->as<waived::Device>(); }
    bool is_required() const { return assignment && assignment->required; }
    bool is_named_by_us() const { return assignment && !assignment->keeps(); }
    bool is_on_fabric() const { return assignment ? assignment->fabric : rule && rule->fabric; }
    bool awaits_rename() const { return renaming != Renaming::done; }
    bool has_assigned_name() const { return assignment && (assignment->keeps() || assignment->name == device.name); }
    // "file:line", or empty for a device that is not ours.
    std::string origin() const;
    // Empty if the address is not known.
    std::string place() const { return card().pci ? card().place() : ""; }
    // Only for a slot that has an assignment.
    Entry entry() const;
    // Takes over what the absent slot holds, and leaves that empty.
    void inherit(Slot& absent);
};

} // namespace rdmaname
