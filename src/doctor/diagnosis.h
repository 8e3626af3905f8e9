// Runs the checks, layer by layer. It does no I/O.
#pragma once

#include "checks/remark.h"

namespace rdmaname {

struct Examined {
    enum class Status { ok, unused, unknown, warning, error };

    const Adapter* adapter = nullptr; // in the facts
    Status status = Status::ok;
    std::string why_unused;
    // Also of one that is unused, whose faults are no findings. After an error, later layers were not reached.
    Remarks faults;
};

std::string_view to_string(Examined::Status status);

struct Diagnosis {
    std::vector<Examined> adapters;
    Remarks remarks; // the gravest first, and among those the lowest layer

    // "error", "warning", "unknown" or "ok".
    std::string word() const;
};

Diagnosis diagnose(const Facts& facts);

// For programs that know only what all our reports have: the hint holds the advice and the commands.
Finding as_finding(const Remark& fault);

} // namespace rdmaname
