#pragma once

#include "system/handle.h"
#include "verbs/probe.h"

#include <sys/types.h>

namespace rdmaname {

// probe() in a process of its own. A driver that hangs or crashes there does not stop repairs.
class ProbeChild {
public:
    // Throws Failure.
    ProbeChild(const Paths& paths, const std::vector<Trial>& trials);
    ProbeChild(const ProbeChild&) = delete;
    ProbeChild& operator=(const ProbeChild&) = delete;
    ~ProbeChild();

    int fd() const { return pipe_.get(); }
    Time deadline() const { return deadline_; }
    // Nothing while it is still at work.
    std::optional<Findings> result(Time now);

private:
    Fd pipe_;
    pid_t pid_ = -1;
    Time deadline_;
    std::string output_;
};

} // namespace rdmaname
