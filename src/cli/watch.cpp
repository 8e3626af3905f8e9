#include "cli/preconditions.h"
#include "cli/verb.h"
#include "system/failure.h"

namespace rdmaname {

namespace {

// A program of its own, so that the other verbs do not load libsystemd, libudev and all that these need.
Exit run_watch(const Invocation& /*invocation*/) {
    require_root("watch");
    execl(RDMANAME_WATCH, RDMANAME_WATCH, nullptr);
    throw errno_failure(errno, "run", RDMANAME_WATCH);
}

} // namespace

Verb watch_verb() {
    return {"watch", "", "Verify, record and repair names until stopped; rdmaname.service runs this", {}, run_watch};
}

} // namespace rdmaname
