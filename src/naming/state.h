#pragma once

#include "model/finding.h"
#include "model/host.h"
#include "naming/entry.h"

namespace rdmaname {

constexpr Time quiet_period = std::chrono::seconds{5};
constexpr Time settle_timeout = std::chrono::seconds{120};
// How long a card may be without a device while a bond forms or the device changes namespaces.
constexpr Time transit_timeout = std::chrono::seconds{10};

// A device that is present, or the stand-in for one that the kernel does not list.
struct DeviceState {
    Device device;
    std::string first_name; // under which we first saw it, and under which its add event may still be queued
    Time arrived{};
    std::optional<Assignment> assignment;
    bool settled = false; // the assignment is final
    // We have yet to give it the assigned name. This is stored before the rename, which is what tells a rename that
    // was cut short from somebody else's.
    bool rename_pending = false;
    unsigned repairs = 0; // in a row, each soon after the last
    Time last_repair{};
    bool contested = false;
    bool registering = false;  // for all that we know: its add event has not been seen
    bool left_unnamed = false; // by the release that ran before an upgrade, which must change no name
    Time presence_since{};
    // A provisional name that it has lost to a change in the GPUs, and must give up although it gets no other.
    std::string withdrawn_name{};

    bool has_assigned_name() const { return assignment && (assignment->keeps() || assignment->name == device.name); }
    bool operator==(const DeviceState&) const = default;
};

// A name that waits for its card: one from the record, or that of a settled device that left.
struct ReservedName {
    Entry entry;
    bool from_record = false;
    // Where its card is now, if that is under another line. The reservation ends when the hardware settles.
    std::string superseded_at;

    bool operator==(const ReservedName&) const = default;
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
    bool begun = false;
    bool done = false;
    Time last_required{}; // arrivals
    Time last_optional{};
    Time deadline = settle_timeout;
    bool awaiting = false;
    std::vector<PciFunction> awaited_functions; // once done: those that never came
    std::optional<Time> first_done;
    bool gave_up = false;   // on such a function, at a deadline of this boot
    bool timed_out = false; // on anything that was awaited

    bool operator==(const Settling&) const = default;
};

// What this boot has seen and decided so far.
struct State {
    std::vector<DeviceState> devices;    // in PCI order
    std::vector<DeviceState> unlisted{}; // the same; see stand_ins.h
    std::vector<ReservedName> reservations;
    Settling settling;

    // The record is taken in once a boot; from then on the state alone decides.
    bool record_taken = false;
    bool had_record = false;
    std::vector<PciAddress> accepted_idle;
    std::vector<Waiver> waivers;
    std::optional<unsigned> gpus;  // with a {gpu} line: the most that this machine has had
    bool lacks_numa_nodes = false; // it was written by a release that did not read them

    Findings warnings; // about things that are past; they stand until `accept` or the next boot
    unsigned repairs = 0;
    std::vector<Note> notes; // the latest ones

    void note(Time time, Code code, std::string device, std::string message);
    void warn(Finding finding);

    // Among the listed ones.
    const DeviceState* find(std::uint32_t index) const;
    // The listed ones and the others.
    std::vector<const DeviceState*> all() const;
    std::size_t count(Presence presence) const;

    bool operator==(const State&) const = default;
};

// The position of an event's device. Its name is no handle: by the time that the event runs, we may have renamed the
// device and the kernel may have given that name to the next.
std::optional<std::size_t> find_by_devpath(const std::vector<DeviceState>& devices, std::string_view devpath);

} // namespace rdmaname
