// What the next boot is told.
#pragma once

#include "naming/plan.h"

namespace rdmaname {

// Whether there is anything to hand on: final names, or before those a waiver.
bool may_record(const State& state, const Rules& rules, const Record& old);

// What an admin has told the record to forget.
enum class Forget {
    nothing,
    unmanaged_names, // `accept`
};

struct RecordNews {
    std::string boot;
    Forget forget = Forget::nothing;
    std::optional<Link> job_link{}; // if the host has ports for jobs
};

// The old record brought up to date with a plan that has no renames left. Counts that are incomplete stay as they
// were. `machine` and `shipped` are the caller's to fill in.
Record updated_record(Record old, const Plan& plan, const RecordNews& news);

// For each device of the state, what it was called when the record was made, or null.
std::vector<const UnmanagedDevice*> recorded_unmanaged(const State& state, const Record& record);

} // namespace rdmaname
