#include "doctor/selftest/selftest.h"

#include "doctor/checks/roles.h"
#include "report/terminal.h"
#include "store/json.h"

#include <cstring>

namespace rdmaname {
namespace {

// Picks a full member's key, because both ends are this port and two limited members cannot talk.
std::optional<PartitionKey> key_to_use(const std::vector<PartitionKey>& keys) {
    return telling_key(filtered(keys, &PartitionKey::full_member));
}

Loopback loopback_for(const Facts& facts, const Adapter& adapter, const PortFacts& port) {
    Loopback loopback{.device = adapter.name(),
                      .port = port.number,
                      .can_connect_directly = !adapter.iwarp,
                      .pkey = key_to_use(port.pkeys)};
    const Netdev* netdev = facts.netdev(port.netdev);
    const bool roce = port.link == Link::ethernet && !adapter.iwarp;
    // The GID table also has the addresses of VLANs and bonds on top of the interface.
    if (const Gid* gid = port.routable_gid(); roce && gid) {
        loopback.gid_slot = gid->index;
        loopback.address = gid->value;
    } else if (roce && port.gids) {
        for (const auto& link_local : *port.gids)
            loopback.gid_slot = link_local.roce_v2 ? link_local.index : loopback.gid_slot;
    } else if (!roce && netdev && netdev->is_usable()) {
        loopback.address = netdev->address.value();
    }
    // A direct connection reports a port that is down as such, which the connection manager does not.
    if (!port.active())
        loopback.address.clear();
    return loopback;
}

std::string why_to_skip(const Facts& facts, const AdapterDiagnosis& examined, const PortFacts& port,
                        const std::vector<PortName>& names) {
    const Adapter& adapter = *examined.adapter;
    if (auto why = why_no_rc(adapter); !why.empty() || !names.empty())
        return why;
    if (examined.status == AdapterDiagnosis::Status::unused)
        return "unused: " + examined.why_unused;
    const bool ready = port.active() && (port.link != Link::ethernet || adapter.iwarp || port.routable_gid());
    return ready || adapter.left_out || is_for_jobs(facts, adapter, port) ? ""
                                                                          : "unused: a second port that is not set up";
}

bool is_named(const std::vector<PortName>& names, const std::string& device, unsigned port) {
    return std::ranges::any_of(names,
                               [&](const PortName& n) { return n.device == device && n.port.value_or(port) == port; });
}

std::string errno_name(int error) {
    // strerrorname_np() is newer than the oldest glibc that we build with.
#define NAMED(code)                                                                                                    \
    { code, #code }
    static const std::map<int, const char*> names{
        NAMED(EPERM),        NAMED(ENOENT),     NAMED(EIO),           NAMED(ECHILD),       NAMED(EAGAIN),
        NAMED(ENOMEM),       NAMED(EACCES),     NAMED(EFAULT),        NAMED(EBUSY),        NAMED(ENODEV),
        NAMED(EINVAL),       NAMED(ENOSYS),     NAMED(ENODATA),       NAMED(EBADMSG),      NAMED(EPROTONOSUPPORT),
        NAMED(EOPNOTSUPP),   NAMED(EADDRINUSE), NAMED(EADDRNOTAVAIL), NAMED(ENETDOWN),     NAMED(ENETUNREACH),
        NAMED(ECONNABORTED), NAMED(ECONNRESET), NAMED(ETIMEDOUT),     NAMED(ECONNREFUSED), NAMED(EHOSTUNREACH)};
#undef NAMED
    const auto found = names.find(error);
    return found == names.end() ? fmt::format("errno {}", error) : found->second;
}

// "'register memory': ENOMEM (Cannot allocate memory)"
std::string failure_text(const LoopbackResult& result) {
    return "'" + result.step + "': " + errno_name(result.error) + " (" + std::strerror(result.error) + ")" +
           (result.detail.empty() ? "" : "; " + result.detail);
}

// The host's memlock findings if the error suggests that limit, and then the adapter's own faults.
Findings causes_of(const Diagnosis& diagnosis, const Findings& own_faults, const LoopbackResult& result) {
    const bool out_of_memory = result.error == ENOMEM || result.error == EPERM;
    Findings causes =
        filtered(diagnosis.findings, [&](const Finding& f) { return out_of_memory && f.code == Code::memlock; });
    for (const auto& fault : own_faults)
        if (fault.code != Code::ofed_not_built && (fault.severity == Severity::error || fault.layer != Layer::modules))
            causes.push_back(fault);
    return causes;
}

void add_failure(Selftest& selftest, const PortTest& test, const Findings& causes, Findings& explanations) {
    selftest.findings.push_back(
        {.code = Code::selftest,
         .device = test.device,
         .message = test.name() + " failed at " + failure_text(test.result.value()),
         .fix = {causes.empty()
                     ? "'rdmaname doctor' finds no cause on this host. The kernel's log may tell one."
                     : "The cause is " + to_string(causes.front().code) + ", which 'rdmaname doctor' finds."},
         .why = "A job would fail in the same way.",
         .layer = causes.empty() ? Layer::provider : causes.front().layer});
    for (const auto& cause : causes)
        if (!contains(explanations, cause))
            explanations.push_back(cause);
}

// The errors up to the driver layer, which keep devices from existing, and those of the layer `also`.
Findings why_devices_are_missing(const Diagnosis& diagnosis, std::optional<Layer> also) {
    return filtered(diagnosis.findings, [&](const Finding& f) {
        return f.severity == Severity::error && (f.layer <= Layer::driver || f.layer == also);
    });
}

void add_absent(Selftest& selftest, const Facts& facts, const Diagnosis& diagnosis, const PortName& name,
                Findings& explanations) {
    const Adapter* adapter = facts.device(name.device);
    if (adapter &&
        std::ranges::any_of(adapter->ports, [&](const Port& p) { return name.port.value_or(p.number) == p.number; }))
        return;
    const LoopbackResult result{LoopbackResult::End::failed, false, "find the device", ENODEV,
                                adapter ? "it has no such port" : "'rdmaname list' shows the names"};
    add_failure(selftest, selftest.tests.emplace_back(PortTest{name.device, name.port.value_or(0), "", result}),
                adapter ? Findings{} : why_devices_are_missing(diagnosis, Layer::names), explanations);
}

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

std::string PortTest::name() const {
    return printable(device) + (port > 0 ? fmt::format(":{}", port) : "");
}

Selftest run_selftest(const Facts& facts, const std::vector<PortName>& names,
                      const std::function<LoopbackResult(const Loopback&)>& run) {
    const Diagnosis diagnosis = diagnose(facts);
    Selftest selftest;
    Findings explanations = names.empty() ? why_devices_are_missing(diagnosis, std::nullopt) : Findings{};
    for (const auto& examined : diagnosis.adapters)
        for (const auto& port : examined.adapter->ports) {
            const Adapter& adapter = *examined.adapter;
            if (!names.empty() && !is_named(names, adapter.name(), port.number))
                continue;
            PortTest& test = selftest.tests.emplace_back(
                PortTest{adapter.name(), port.number, why_to_skip(facts, examined, port, names), {}});
            if (test.why_skipped.empty())
                test.result = run(loopback_for(facts, adapter, port));
            if (test.failed())
                add_failure(selftest, test, causes_of(diagnosis, examined.faults, *test.result), explanations);
            else if (test.result && !test.passed())
                test.why_skipped = std::exchange(test.result, std::nullopt)->detail;
        }
    for (const auto& name : names)
        add_absent(selftest, facts, diagnosis, name, explanations);

    append(selftest.findings, explanations);
    if (selftest.findings.empty() && std::ranges::none_of(selftest.tests, &PortTest::passed))
        selftest.findings.push_back(
            {.code = Code::untested,
             .severity = Severity::warning,
             .message = "no port was tested",
             .fix = {"Name a device to have it tried although it is unused. For EFA, use libfabric's fi_pingpong."},
             .why = "Nothing is known of whether traffic flows.",
             .layer = Layer::provider});
    return selftest;
}

std::string selftest_text(const Selftest& selftest) {
    std::string text = summary_line(tally_of(selftest));
    for (const auto& test : selftest.tests)
        text += "  " + test.name() + " " + outcome_of(test) + printable(particulars_of(test)) + "\n";
    return text + format_findings(selftest.findings);
}

std::string selftest_json(const Selftest& selftest) {

    return format_json({{"version", document_version},
                        {"verdict", verdict_word(selftest.findings)},
                        {"summary", tally_of(selftest)},
                        {"tests", mapped(selftest.tests, test_json)},
                        {"findings", findings_json(selftest.findings)}});
}

} // namespace rdmaname
