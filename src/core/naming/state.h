// What this boot has seen and decided so far.
#pragma once

#include "model/baseline.h"
#include "naming/slot.h"
#include "rules/parser.h"

namespace rdmaname {

// Who asks for a plan, and so how much it may change. Each mode does all that the one before it does.
enum class Mode {
    name_new,         // name new devices, and finish renames that were cut short
    move_provisional, // also move devices that have not settled, whoever renamed them
    undo_foreign,     // also put back a final name that somebody else has changed
    apply,            // also follow changed rules, and settle without a quiet period
    renumber,         // also forget which card had which number
};

constexpr Time quiet_period = std::chrono::seconds{5};
constexpr Time settle_timeout = std::chrono::seconds{120};
// How long a card may be without a device while a bond forms or the device changes namespaces.
constexpr Time reregistration_timeout = std::chrono::seconds{10};

// A container's network plugin renames a VF, and moves it to the pod within this time.
constexpr Time repair_delay = std::chrono::seconds{3};
// After so long, the event that tells that udev is done with a device is taken to be lost.
constexpr Time udev_timeout = std::chrono::seconds{30};

// Under a {gpu} rule: the most GPUs that the machine has had.
struct KnownGpus {
    unsigned count = 0;
    std::vector<PciEndpoint> places{}; // fewer than `count`, if some were lost before their places were recorded

    bool operator==(const KnownGpus&) const = default;
};

// Something that happened, for the journal and the history.
struct Note {
    unsigned serial = 0;
    Time time{};
    Code code = Code::none;
    std::string device;
    std::string message;

    bool operator==(const Note&) const = default;
};

// All that settling depends on. It follows from these and the clock, so it needs no process to be running.
struct Settling {
    enum class Phase { unplanned, quiet, awaiting, done };

    Phase phase = Phase::unplanned;
    Time last_required{}; // when the last required device arrived
    Time last_optional{};
    Time deadline = settle_timeout;
    std::vector<PciFunction> awaited_functions; // once done: the functions whose device never came
    std::optional<Time> first_done;
    Time last_done{};
    bool timed_out = false; // something was still awaited at a deadline of this boot

    bool done() const { return phase == Phase::done; }
};

struct State {
    std::vector<Slot> slots; // in PCI order
    Settling settling;

    // The record is taken in once a boot; from then on the state alone decides.
    bool record_taken = false;
    bool had_record = false;
    std::optional<VmSize> size;
    std::vector<PciAddress> accepted_deviceless;
    std::vector<Waiver> waivers;   // those that no slot holds: for counts, GPUs, and cards that have never had a name
    std::optional<KnownGpus> gpus; // with a {gpu} rule
    bool has_seen_gpus = false;    // the places in `gpus` are from this boot, and not from the record
    unsigned dma_functions = 0;    // a new one keeps names provisional, as a new GPU does

    Renewal renewal = Renewal::none; // of the baseline, until that is recorded
    bool was_renewed = false;        // in this boot
    Findings warnings;               // about things that are past; they stand until `accept` or the next boot
    unsigned repairs = 0;
    std::vector<Note> notes; // the latest ones

    void note(Time time, Code code, std::string device, std::string message);
    void warn(Finding finding);
    void renew_baseline(Renewal how);

    // These two cover only the slots whose devices the kernel lists.
    const Slot* find(std::uint32_t index) const;
    std::vector<const Slot*> listed() const;
    // The slot of an event's device, or null. Its name is no handle: by the time that the event runs, we may have
    // renamed the device and the kernel may have given that name to the next.
    Slot* find_by_devpath(std::string_view devpath);
    // Includes the cards that are in another network namespace, LAG members or re-registering.
    std::vector<const Slot*> present() const;
    std::size_t count(Presence presence) const;
    // Drops the slots that hold nothing, and puts the others in order.
    void tidy();
};

inline bool is_left_to_its_renamer(const Slot& slot, Time now) {
    return slot.renamed_at && now < *slot.renamed_at + repair_delay;
}

// What one boot hands to the next.
struct Record {
    std::string machine;
    std::vector<Entry> entries;
    Baseline baseline;
    std::vector<PciAddress> accepted_deviceless; // functions that an admin has told us not to wait for
    // The shipped rules that these names were made under. They stay in force until `apply`, so that an upgrade
    // cannot change a name.
    std::optional<std::vector<RuleFile>> shipped;

    std::vector<Waiver> waivers{};
    KnownGpus gpus{};

    bool operator==(const Record&) const = default;
};

} // namespace rdmaname
