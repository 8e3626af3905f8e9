#include "cli/checks.h"
#include "cli/verb.h"
#include "service/loop.h"

namespace rdmaname {

namespace {

Exit run(const Invocation& invocation) {
    require_root("watch");
    serve(invocation.paths);
    return Exit::fine;
}

} // namespace

Verb watch_verb() {
    return {"watch", "", "Verify, record and repair names until stopped; rdmaname.service runs this", {}, run};
}

} // namespace rdmaname
