#include "engine/altnames.h"

#include "store/altname_file.h"
#include "system/files.h"
#include "system/process.h"
#include "system/sysfs.h"

#include <algorithm>
#include <cstring>

namespace rdmaname {
namespace {

bool has_final_name(const DeviceState& tracked) {
    return tracked.settled && tracked.has_assigned_name();
}

std::vector<Altname> wanted_altnames(const Paths& paths, Kernel& kernel, const PlanContext& context) {
    std::vector<Altname> wanted;
    for (std::size_t d = 0; d < context.devices().size(); d++) {
        const Device& device = context.devices()[d].device;
        const Rule* rule = context.plan.matches[d];
        if (!rule || !rule->altname || !has_final_name(context.devices()[d]))
            continue;
        Details details{read_port_links(paths, device)};
        read_netdevs(paths, device, details);
        for (const auto& port : details.wired_ports()) {
            const bool is_first = &port == &details.wired_ports().front();
            const std::string name = device.name + (is_first ? "" : "p" + std::to_string(port.number));
            if (port.netdev.empty() || port.netdev == name)
                continue;
            if (const auto interface = kernel.find_interface(port.netdev))
                wanted.push_back({name, device.name, *interface, port.netdev});
        }
    }
    return wanted;
}

// An Ethernet interface outlives its RDMA device, and must not lose its addresses while the driver reloads.
bool waits_for_its_device(const Altname& altname, const State& state) {
    const auto is_it = [&](const Assignment& assignment) { return assignment.name == altname.device; };
    return std::ranges::any_of(state.reservations, [&](const ReservedName& v) { return is_it(v.entry.assignment); }) ||
           std::ranges::any_of(state.all(), [&](const DeviceState* t) {
               return t->assignment && is_it(*t->assignment) && !(t->device.listed() && has_final_name(*t));
           });
}

// networkd matches an interface against its files when the interface comes, and not when it gets another name.
bool announce(const Paths& paths, const std::vector<unsigned>& interfaces) {
    if (read_link(paths.root + "/run/systemd/units/invocation:systemd-networkd.service").empty())
        return true;
    std::vector<std::string> command{"networkctl", "reconfigure"};
    append(command, numbers_as_text(interfaces));
    return run_program(command);
}

} // namespace

void update_altnames(const RecordLock& lock, const Paths& paths, Kernel& kernel, const PlanContext& context) {
    // A line with an error may be the one that has the option.
    if (context.inactive() || !context.rules->errors.empty())
        return;
    const AltnameFile before = load_altnames(paths);
    AltnameFile file{wanted_altnames(paths, kernel, context), before.unannounced, before.changed};
    const auto note_change = [&](unsigned interface) {
        if (!contains(file.unannounced, interface))
            file.unannounced.push_back(interface);
        file.changed = context.now;
    };

    // All are taken away first, since two interfaces may have swapped theirs.
    std::vector<Altname> waiting;
    for (const auto& old : before.altnames) {
        const auto wanted = std::ranges::find(file.altnames, old.name, &Altname::name);
        if (old.error != 0 || (wanted != file.altnames.end() && wanted->interface == old.interface))
            continue;
        if (wanted == file.altnames.end() && waits_for_its_device(old, context.plan.state))
            waiting.push_back(old);
        else if (kernel.remove_altname(old.interface, old.name) == 0)
            note_change(old.interface);
    }
    for (auto& altname : file.altnames) {
        if (kernel.find_interface(altname.name) == altname.interface)
            continue;
        altname.error = static_cast<unsigned>(kernel.add_altname(altname.interface, altname.name));
        if (altname.error == 0)
            note_change(altname.interface);
    }
    append(file.altnames, waiting);

    // Early in the boot networkd runs and D-Bus does not.
    if (!file.unannounced.empty() && (announce(paths, file.unannounced) || context.now > file.changed + settle_timeout))
        file.unannounced.clear();
    if (file != before)
        save_altnames(lock, paths, file);
}

Findings altname_findings(const Paths& paths) {
    Findings findings;
    for (const auto& altname : load_altnames(paths).altnames) {
        const auto add = [&](const std::string& cause, const std::string& hint) {
            findings.push_back({Code::altname, Severity::warning, altname.device,
                                "the interface " + printable(altname.interface_name) + " lacks the alternative name " +
                                    printable(altname.name) + ": " + cause,
                                hint});
        };
        if (altname.error == EEXIST)
            add("another interface has that name",
                "'ip link show " + shell_word(altname.name) +
                    "' shows which. Take the name from it, then run 'rdmaname apply'.");
        else if (altname.error == EOPNOTSUPP)
            add("alternative names need Linux 5.5", "Remove 'altname' from the line, and run 'rdmaname apply'.");
        else if (altname.error != 0)
            add(std::strerror(static_cast<int>(altname.error)), "Run 'rdmaname apply' to try again.");
    }
    return findings;
}

bool has_unannounced_altnames(const Paths& paths) {
    return !load_altnames(paths).unannounced.empty();
}

} // namespace rdmaname
