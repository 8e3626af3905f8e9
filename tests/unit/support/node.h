#pragma once

#include "admin/acceptance.h"
#include "init/site_file.h"
#include "monitor/inspection.h"
#include "support/cards.h"

namespace rdmaname::test {

using Names = std::vector<std::string>;

// A machine with a model of the kernel, driven through the planner as the engine drives it. The state and the record
// go through their file formats at each step.
class Node {
public:
    explicit Node(const std::string& rule_text) : rules{rules_of(rule_text)} {}

    // A device with the kernel's next free name and its add event, a tenth of a second after the last.
    void plug(const Card& card);
    void plug(const std::vector<Card>& cards);
    // Without an event.
    void appear(const Card& card);
    void unplug(const Card& card);
    // Throws if the kernel would refuse.
    void rename(const std::string& from, const std::string& to);

    // Plans and acts. With `steps`, it is killed after that many renames.
    Plan act(Mode mode, std::optional<std::size_t> steps = std::nullopt);
    Plan look(Mode mode = Mode::name_new) const;
    // Lets time pass, then does what the service does: repair and record.
    void serve(Time later = quiet_period);
    void reboot();
    // Reboots with these cards, and serves until nothing is awaited any more.
    void boot(const std::vector<Card>& cards);
    void accept(Acceptance acceptance = Acceptance::forget);
    // With no record and no history.
    void give_new_disk();

    // What `init` prints.
    SiteFile init(Pinning pinning = Pinning::names_by_rules) const;

    std::string name_of(const Card& card) const;
    // In PCI order.
    Names names() const;
    Findings findings() const;
    // "error missing", "warning order"...
    Names verdict() const;

    Rules rules;
    Host host;
    State state;
    Record record;
    std::vector<Boot> history;
    std::map<PciAddress, std::string> parents; // the DEVPATH of a card, if its place in the tree matters
    bool var_mounted = true;
    Time now = std::chrono::seconds{2};

private:
    Inspection context(Mode mode = Mode::name_new) const;

    std::uint32_t next_index_ = 0;
    unsigned boots_ = 1;
};

} // namespace rdmaname::test
