#include "ibverbs/usability.h"

#include "system/files.h"
#include "system/sysfs.h"

#include <cstring>

namespace rdmaname {
namespace {

struct Problem {
    std::string cause;
    std::string hint;
};

bool is_lent(const Paths& paths, const std::string& name) {
    return std::ranges::count(read_lent_devices(paths, {}), name, &Device::name) > 0;
}

// libibverbs leaves a device out, or fails to open it, without a word of why.
Problem why_not_opened(const Paths& paths, const std::string& name, const ProbeResult& result) {
    const auto device = read_device(paths, name);
    if (!device)
        return is_lent(paths, name) ? Problem{"is lent to another network namespace", "It can be used only there."}
                                    : Problem{"does not exist", "'rdmaname list' shows the names."};
    const auto nodes = read_nodes(paths, *device);
    if (nodes.empty() || !base_name(nodes.front()).starts_with("uverbs"))
        return {"has no verbs interface", "Run 'modprobe ib_uverbs'."};
    const std::string node = "/infiniband/" + std::string{base_name(nodes.front())};
    if (!exists(paths.dev + node))
        return {"has no device node /dev" + node, "In a container, pass /dev/infiniband in."};
    if (result.reached == ProbeResult::Reached::not_listed)
        return {"is not listed by libibverbs",
                "Install the provider for its driver (ibverbs-providers or libibverbs)."};
    if (result.blames_firmware())
        return {std::string{"cannot be opened, since its firmware has failed or is not ready: "} +
                    std::strerror(static_cast<int>(result.error)),
                "Look for a firmware fault in dmesg. A reboot may clear it."};
    return {std::string{"cannot be opened: "} + std::strerror(static_cast<int>(result.error)),
            "Check the mode of /dev" + node + ", and dmesg."};
}

Problem problem_of(const Paths& paths, const ProbeRequest& request, const ProbeResult& result) {
    const std::string port = "port " + std::to_string(request.port.value_or(1));
    switch (result.reached) {
    case ProbeResult::Reached::no_answer:
        return {"does not answer: libibverbs hung or crashed on it", "Look for a firmware fault in dmesg."};
    case ProbeResult::Reached::no_port:
        return {"has no " + port, "Ports count from 1."};
    case ProbeResult::Reached::port_not_active:
        return {"has its " + port + " in state " + result.port_state + ", not active",
                result.port_state == "init" ? "No subnet manager has configured it."
                                            : "Check the cable and the switch, and that its netdev is up."};
    default:
        return why_not_opened(paths, request.name, result);
    }
}

} // namespace

std::optional<Finding> unusable(const Paths& paths, const ProbeRequest& request, const ProbeResult& result,
                                Severity severity) {
    if (result.reached == ProbeResult::Reached::all)
        return std::nullopt;
    const auto [cause, hint] = problem_of(paths, request, result);
    return Finding{Code::unusable, severity, request.name, printable(request.name) + " " + cause, hint};
}

Findings find_unusable(const Paths& paths, const State& state, const std::vector<PortName>& asked_for,
                       const ProbeFunction& ask) {
    std::vector<ProbeRequest> requests;
    std::vector<Severity> severities;
    for (const auto& tracked : state.devices)
        if (tracked.has_assigned_name() && std::ranges::count(asked_for, tracked.device.name, &PortName::device) == 0) {
            requests.push_back({tracked.device.name});
            severities.push_back(error_if(tracked.assignment->required));
        }
    for (const auto& [device, port] : asked_for)
        requests.push_back({device, port});
    severities.resize(requests.size(), Severity::error);

    Findings findings;
    const auto results = probe(requests, ask);
    for (std::size_t i = 0; i < results.size(); i++)
        if (auto finding = unusable(paths, requests[i], results[i], severities[i]);
            finding && !contains(findings, *finding))
            findings.push_back(std::move(*finding));
    return findings;
}

} // namespace rdmaname
