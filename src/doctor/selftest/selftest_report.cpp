#include "doctor/selftest/selftest_report.h"

#include "model/text.h"
#include "report/terminal.h"
#include "store/json.h"

namespace rdmaname {

namespace {

std::string outcome_of(const PortTest& test) {
    return test.passed() ? "passed" : test.failed() ? "failed" : "skipped";
}

std::string tally_of(const Selftest& selftest) {
    std::map<std::string, unsigned> counts;
    for (const auto& test : selftest.tests)
        counts[outcome_of(test)]++;
    return fmt::format("{}: {} passed, {} failed, {} skipped", verdict_word(selftest.findings), counts["passed"],
                       counts["failed"], counts["skipped"]);
}

std::string particulars_of(const PortTest& test) {
    if (!test.result)
        return ": " + test.why_skipped;
    if (test.failed())
        return " at '" + test.result->step + "'";
    return std::string{": send and receive, RDMA write and RDMA read, "} +
           (test.result->by_address ? "through the connection manager" : "with queue pairs connected directly");
}

Json test_json(const PortTest& test) {
    const LoopbackResult failure = test.failed() ? *test.result : LoopbackResult{};
    return {{"device", test.device},
            {"port", test.port > 0 ? Json(test.port) : Json(nullptr)},
            {"result", outcome_of(test)},
            {"method", text_or_null(!test.result              ? ""
                                    : test.result->by_address ? "cm"
                                                              : "direct")},
            {"step", text_or_null(failure.step)},
            {"errno", test.failed() ? Json(failure.error) : Json(nullptr)},
            {"error", text_or_null(test.failed() ? errno_name(failure.error) : "")},
            {"reason", text_or_null(test.failed() ? failure_text(failure) : test.why_skipped)}};
}

} // namespace

std::string selftest_text(const Selftest& selftest) {
    std::string text = summary_line(tally_of(selftest));
    for (const auto& test : selftest.tests)
        text += "  " + test.name() + " " + outcome_of(test) + printable(particulars_of(test)) + "\n";
    return text + format_findings(selftest.findings);
}

std::string selftest_json(const Selftest& selftest) {
    Json tests = Json::array();
    for (const auto& test : selftest.tests)
        tests.push_back(test_json(test));
    return format_json({{"version", document_version},
                        {"verdict", verdict_word(selftest.findings)},
                        {"summary", tally_of(selftest)},
                        {"tests", tests},
                        {"findings", findings_json(selftest.findings)}});
}

} // namespace rdmaname
