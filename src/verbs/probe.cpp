#include "verbs/probe.h"

#include "engine/inventory.h"
#include "model/text.h"
#include "system/files.h"
#include "verbs/device_list.h"

#include <cstring>
#include <sys/prctl.h>

namespace rdmaname {

namespace {

struct Problem {
    std::string cause;
    std::string hint;
};

// libibverbs leaves a device out without a word, for any of these reasons.
Problem why_not_listed(const Paths& paths, const std::string& name) {
    const std::string devices = paths.sys + "/class/infiniband/";
    if (!contains(list_directory(devices), name))
        return {"does not exist", "'rdmaname list' shows the names."};
    const std::string nodes = paths.sys + "/class/infiniband_verbs/";
    for (const auto& node : list_directory(nodes)) {
        if (read_attribute(nodes + node + "/ibdev") != name)
            continue;
        if (!exists(paths.dev + "/infiniband/" + node))
            return {"has no device node /dev/infiniband/" + node, "In a container, pass /dev/infiniband in."};
        return {"is not listed by libibverbs",
                "Install the provider for its driver (ibverbs-providers or libibverbs)."};
    }
    return {"has no verbs interface", "Run 'modprobe ib_uverbs'."};
}

std::optional<Problem> try_device(ibv_device* device, const Trial& trial) {
    const Context context{ibv_open_device(device)};
    if (!context)
        return Problem{std::string{"cannot be opened: "} + std::strerror(errno),
                       std::string{"Check the mode of /dev/infiniband/"} + device->dev_name + ", and dmesg."};
    if (!trial.port)
        return std::nullopt;

    const std::string port = "port " + std::to_string(*trial.port);
    ibv_port_attr attributes{};
    if (*trial.port > UINT8_MAX ||
        ibv_query_port(context.get(), static_cast<std::uint8_t>(*trial.port), &attributes) != 0)
        return Problem{"has no " + port, "Ports count from 1."};
    if (attributes.state == IBV_PORT_ACTIVE)
        return std::nullopt;
    return Problem{"has its " + port + " in state " + lower(ibv_port_state_str(attributes.state)) + ", not active",
                   attributes.state == IBV_PORT_INIT ? "No subnet manager has configured it."
                                                     : "Check the cable and the switch, and that its netdev is up."};
}

} // namespace

std::vector<Trial> trials_for(const State& state) {
    std::vector<Trial> trials;
    for (const auto& tracked : state.devices)
        if (const auto& claim = tracked.claim; tracked.has_claimed_name())
            trials.push_back(
                {tracked.device.name, std::nullopt, claim->required ? Severity::error : Severity::warning});
    return trials;
}

Findings probe(const Paths& paths, const std::vector<Trial>& trials) {
    if (trials.empty())
        return {};
    prctl(PR_SET_NAME, probe_process_name);
    const DeviceList list;

    Findings findings;
    for (const auto& trial : trials) {
        ibv_device* device = list.find(trial.name);
        if (const auto problem = device ? try_device(device, trial) : why_not_listed(paths, trial.name))
            if (Finding f{"unusable", trial.severity, trial.name, printable(trial.name) + " " + problem->cause,
                          problem->hint};
                !contains(findings, f))
                findings.push_back(std::move(f));
    }
    return findings;
}

} // namespace rdmaname
