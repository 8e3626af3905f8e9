// One moment of one history: the hardware, what the product has stored, and what the laws remember.
#pragma once

#include "machines.h"
#include "monitor/history.h"
#include "naming/state.h"

#include <memory>

namespace rdmaname::exhaustive {

enum class Condition {
    sound,
    gone,           // from the PCI bus
    dead,           // its function is on the bus, with no RDMA device
    fatal,          // its device does not open
    down,           // its link
    in_other_netns, // to a pod
    lag_member,     // into the bond of its card
};

struct Hardware {
    Condition condition = Condition::sound;
    bool replaced = false; // it has the other of its two GUIDs
    bool bonded = false;
    std::uint32_t index = 0;
    std::string name{}; // empty while it has no RDMA device

    bool is_absent() const { return condition == Condition::gone || condition == Condition::dead; }
    bool is_broken() const { return condition == Condition::fatal || condition == Condition::down; }
    bool is_listed() const { return !name.empty() && condition != Condition::in_other_netns; }
};

// What has happened to a part, as far as the laws care. It comes from the steps, and from what the record was seen to
// hold; no name in it is worked out.
struct Memory {
    enum class Excuse { none, perhaps, waived, waived_by_name, written_off };

    bool recorded = false;
    std::string name{}; // under the rules in force
    Excuse excuse = Excuse::none;
    std::string former{};     // its recorded name under the other edition, if a boot and no apply has changed editions
    std::string final_name{}; // that it last had, in whichever boot, since the last `apply` or `accept`
    std::string name_in_this_boot{}; // these two are empty if it was absent, or is another card by now
    std::string name_in_last_boot{};
};

// Records are few, so each is kept once, as it reads back from its file.
using SharedRecord = std::shared_ptr<const Record>;
SharedRecord share(const Record& record);
// The same for a line of the history, less what only people read.
using SharedBoot = std::shared_ptr<const Boot>;
SharedBoot share(Boot boot);

struct World {
    const Model* model = nullptr;
    std::vector<Hardware> hardware{};
    bool running = false;
    Time now{};
    std::uint32_t next_index = 0;

    std::size_t on_disk = 0; // editions of the rules
    std::size_t in_force = 0;
    std::optional<std::size_t> spoilt_on_disk{}; // in Model::spoilt
    std::optional<std::size_t> spoilt_in_force{};
    bool has_shifted_buses = false;
    bool has_moved = false;
    bool is_resized = false;
    bool edited_at_boot = false; // and no admin has seen to it since
    std::string state_file{};
    SharedRecord record = share(Record{});
    SharedBoot last_boot{}; // whose names were final
    SharedBoot this_boot{};

    std::vector<Memory> memory{};
    bool misled = false;         // the machine has passed for a smaller one, which the manual excuses
    bool shifted = false;        // the same for a count that has never had, or has forgotten, one of its cards
    bool renamed = false;        // a card has had two names, and no admin has seen to it since
    bool reassigned = false;     // a card may have passed for another, and no `accept` has followed
    bool has_had_a_card = false; // for jobs, in its record

    const Rules& rules() const {
        return spoilt_in_force ? model->spoilt.at(*spoilt_in_force) : model->rules.at(in_force);
    }
    const Part& part(std::size_t p) const { return model->parts[p]; }
    std::size_t size() const { return hardware.size(); }
    // Where the part is now.
    PciEndpoint endpoint(std::size_t p) const;
    Card card(std::size_t p) const;
    // As sysfs and netlink show it.
    Host host() const;
    State state() const;
    void store(State state);
    // Throws if the kernel would refuse.
    void rename(std::uint32_t index, const std::string& name);
    // With the kernel's next free name.
    void register_device(std::size_t p);
    // Equal for two worlds that no further step can tell apart.
    std::string key() const;
};

} // namespace rdmaname::exhaustive
