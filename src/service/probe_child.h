#pragma once

#include "system/child.h"
#include "verbs/probe.h"

namespace rdmaname {

// probe() in a process of its own. A driver that hangs or crashes there does not stop repairs.
class ProbeChild {
public:
    // Throws Failure.
    ProbeChild(const Paths& paths, const std::vector<Trial>& trials);

    int fd() const { return child_.fd(); }
    Time deadline() const { return child_.deadline(); }
    // Nothing while it is still at work.
    std::optional<Findings> result(Time now);

private:
    Child child_;
};

} // namespace rdmaname
