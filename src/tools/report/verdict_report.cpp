#include "report/verdict_report.h"

#include "report/terminal.h"

namespace rdmaname {

void print_verdict(const Verdict& verdict, bool as_json) {
    print(as_json ? format_json(verdict_json(verdict))
                  : summary_line(verdict.summary()) + format_findings(verdict.findings));
}

Json verdict_json(const Verdict& verdict) {
    return {{"version", document_version}, {"verdict", verdict.word()},  {"summary", verdict.summary()},
            {"settled", verdict.settled},  {"repairs", verdict.repairs}, {"findings", findings_json(verdict.findings)}};
}

} // namespace rdmaname
