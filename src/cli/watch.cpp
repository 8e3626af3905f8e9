#include "cli/preconditions.h"
#include "cli/verb.h"
#include "service/loop.h"
#include "system/machine.h"

namespace rdmaname {

namespace {

Exit run_watch(const Invocation& invocation) {
    require_root(invocation, "watch");
    require_host_namespace(invocation.paths);
    serve(invocation.paths, invocation.kernel);
    return Exit::fine;
}

} // namespace

Verb watch_verb() {
    return {"watch", "", "Verify, record and repair names until stopped; rdmaname.service runs this", {}, run_watch};
}

} // namespace rdmaname
