#pragma once

#include "naming/entry.h"
#include "rules/rule_files.h"

namespace rdmaname {

// The name of a physical device that we leave alone.
struct UnmanagedDevice {
    Card card;
    std::string name;
    std::string boot; // the boot in which it had that name

    bool operator==(const UnmanagedDevice&) const = default;
};

// What one boot hands to the next.
struct Record {
    std::string machine;
    std::vector<Entry> entries;
    std::vector<UnmanagedDevice> others;
    std::vector<PciAddress> accepted_idle; // functions that an admin has told us not to wait for
    // The shipped rules that these names were made under. They stay in force until `apply`, so that an upgrade
    // cannot change a name.
    std::optional<std::vector<RuleFile>> shipped;

    std::vector<Waiver> waivers{};
    KnownGpus gpus{};
    std::optional<Link> job_link{};   // of the ports that jobs last had, if they have had any
    std::vector<std::string> lines{}; // the admin's that gave these names, as Rule::str() spells them

    bool operator==(const Record&) const = default;
};

} // namespace rdmaname
