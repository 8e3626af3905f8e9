#include "cli/operands.h"
#include "doctor/facts/gather.h"
#include "doctor/report.h"
#include "report/terminal.h"

namespace rdmaname {
namespace {

Exit run_doctor(const Invocation& invocation) {
    const Paths paths = chosen_paths(invocation);
    const Facts facts =
        gather_facts(paths, own_variables(), paths.root.empty() ? invocation.ask_verbs : ProbeFunction{});
    const Diagnosis diagnosis = diagnose(facts);
    print(invocation.has("json") ? diagnosis_json(diagnosis) : diagnosis_text(diagnosis));
    return invocation.exit_for(diagnosis.findings);
}

} // namespace

Verb doctor_verb() {
    return {"doctor",
            "",
            "Tell why RDMA does not work here, and how to fix it",
            {{"root", "DIR", "Examine the host or image under this directory"},
             json_option,
             {"strict", nullptr, "Fail on warnings too, and on what is unknown"}},
            run_doctor};
}

} // namespace rdmaname
