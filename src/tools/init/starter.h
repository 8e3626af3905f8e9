// What `init` writes for one type of machine.
#pragma once

#include "fleet/machine_types.h"
#include "init/paragraph.h"
#include "naming/plan.h"

namespace rdmaname {

// Which names are kept.
enum class Pinning { names_by_rules, present_names };

struct Starter {
    const MachineType* type = nullptr;
    Paragraphs paragraphs;
    Findings findings; // warnings
};

// Plans a boot that has no record.
Plan plan_first_boot(const Rules& rules, const Host& host);

std::string nodes_in_words(const std::vector<std::string>& nodes);

// A {gpu} rule is used only where trying the loss of each card and GPU shows it to be safe. No rule goes by a GUID or
// an address that Hyper-V draws anew.
// Writes rules that pin each required card to its address or its GPU, and mark the ports for jobs. `shipped` stands in
// for the rules of a listing that has none. Cards with the PCI ids in `counted` are counted, and not pinned.
Starter starter_rules(const MachineType& type, const Rules& shipped, Pinning pinning,
                      const std::set<std::string>& counted = {});

} // namespace rdmaname
