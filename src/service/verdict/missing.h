// The findings on missing devices, cards and GPUs, with their advice.
#pragma once

#include "naming/plan.h"
#include "ports/listing.h"

namespace rdmaname {

// Why a PCI function has no RDMA device: "has no RDMA device, since mlx5_ib is not loaded"
std::string why_no_device(const PciFunction& function, const Drivers& drivers);
Fix fix_for_no_device(const PciFunction& function, const Drivers& drivers);

// Adds both to a finding on the missing card of that function.
void explain_no_device(Finding& finding, const PciFunction& function, const Drivers& drivers);

// Of drivers that are loading: "the adapter at 0101:00:00.0 is still being probed".
std::string what_is_loading(const Drivers& drivers);

// The likeliest reason why a host has no RDMA device, as a sentence.
std::string why_no_devices(const Host& host);

// A shipped file is not to be edited. This gives the rule to add, so that a card is named as by a shipped rule that it
// does not meet.
std::string advice_to_add_rule(const Rule& shipped, const Card& card, const Machine& machine);
// A sentence to put after advice to edit the rule. Empty unless the rule is shipped.
std::string where_to_edit(const Rule& rule);

// The error `missing` or the warning `waived` for each card, count or GPU that is missing.
Findings tell_what_is_missing(const Plan& plan, const Host& host);
// The one way in which advice about names points to `doctor`, which has its own sentence in place of this.
constexpr const char* ask_doctor = "To find the cause, run 'rdmaname doctor'.";
// The advice for a card that only the record or the baseline requires.
Fix forgetting_or_waiving();
Finding as_waived(const Finding& missing);
// The warning on a waived device that is present and does not work.
Finding waived_device(const std::string& name);
// A reader cannot end a waiver, so jobs go without such a device until the service has seen it too.
Finding recovered_device(const std::string& name);

// The missing devices whose name or address is known.
std::vector<MissingDevice> missing_devices(const Plan& plan);

} // namespace rdmaname
