// What `verify` and the service say.
#pragma once

#include "engine/plan_context.h"
#include "store/json.h"

namespace rdmaname {

struct Verdict {
    Findings findings; // errors first
    std::size_t devices = 0;
    std::size_t lent = 0;             // beside those
    std::optional<std::size_t> named; // not known without the host's state
    bool settled = false;
    unsigned repairs = 0;
    std::optional<unsigned> stable_boots;
    std::string why_no_devices;

    Verdict(const PlanContext& context, Findings found);

    // "ok", "warning" or "error".
    std::string word() const;
    // One line, which becomes a drain reason, so the fault comes first:
    // "error: mlx5_ib3 (0104:00:00.0) is missing; 8 devices, 8 named by rules; missing (mlx5_ib3)".
    std::string summary() const;
};

std::string verdict_text(const Verdict& verdict);
Json verdict_json(const Verdict& verdict);

} // namespace rdmaname
