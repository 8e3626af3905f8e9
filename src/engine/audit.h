// All that `verify` and the service find without libibverbs.
#pragma once

#include "engine/plan_context.h"

namespace rdmaname {

// `context` was read for a report, and is in Mode::name_new or has had its renames made.
Findings audit(const Paths& paths, const PlanContext& context);

// The part that concerns the record file.
Findings record_findings(const PlanContext& context);

} // namespace rdmaname
