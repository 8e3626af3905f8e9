// All that `verify` and the service find without libibverbs.
#pragma once

#include "engine/view.h"

namespace rdmaname {

// `view` is a thorough one, in Mode::heal or carried out.
Findings audit(const Paths& paths, const View& view);

// The part that concerns the record file.
Findings record_findings(const View& view);

} // namespace rdmaname
