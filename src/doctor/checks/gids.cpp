// A RoCE port is reached by the IP address of its interface.

#include "doctor/checks/checks.h"
#include "doctor/checks/roles.h"
#include "model/text.h"

#include <algorithm>

namespace rdmaname {

namespace {

Finding no_gid(const Facts& facts, const Adapter& adapter, const PortFacts& port) {
    const Netdev* netdev = facts.netdev(port.netdev);
    const std::string interface = port.netdev.empty() ? "INTERFACE" : shell_word(port.netdev);
    Finding finding{.code = Code::no_gid,
                    .severity = error_if(!has_addressed_roce_port(facts)),
                    .device = adapter.name,
                    .message = fmt::format("{} port {} has no RoCE v2 address", adapter.label(), port.number),
                    .fix = {"Give the interface an address, here and in the network configuration."},
                    .why = "Address resolution fails on it. A link-local GID reaches one segment at most."};
    if (netdev && !netdev->up)
        finding.fix.commands.push_back("ip link set " + interface + " up");
    if (netdev && netdev->has_address()) {
        finding.message += ", though " + printable(port.netdev) + " has an IP address";
        finding.fix.advice = "The interface must be up, and RoCE v2 enabled on the card.";
        return finding;
    }
    if (netdev && netdev->addresses)
        finding.message += ": " + printable(port.netdev) + " has no IP address";
    finding.fix.commands.push_back("ip address add ADDRESS/PREFIX dev " + interface);
    return finding;
}

Finding only_roce_v1(const Adapter& adapter, const PortFacts& port) {
    return {.code = Code::no_gid,
            .severity = Severity::warning,
            .device = adapter.name,
            .message = fmt::format("{} port {} has only RoCE v1, which reaches one segment only", adapter.label(),
                                   port.number),
            .fix = {"If its peers are in other subnets, enable RoCE v2 on the card, or use one that has it."},
            .why = "RoCE v1 has no IP header, so no router passes it on."};
}

} // namespace

Findings check_gids(const Facts& facts, const Adapter& adapter) {
    Findings findings;
    for (const auto& port : adapter.ports) {
        const bool spare = !is_for_jobs(facts, adapter, port) && adapter.ports.size() > 1;
        if (port.link != Link::ethernet || !port.active() || adapter.iwarp || adapter.is_made_by(amazon) || spare ||
            port.raw)
            continue;
        if (!port.gids)
            findings.push_back(
                unknown(fmt::format("cannot read the GIDs of {} port {}", adapter.label(), port.number)));
        else if (std::ranges::none_of(*port.gids, &Gid::roce_v2) && std::ranges::any_of(*port.gids, &Gid::is_ipv4))
            findings.push_back(only_roce_v1(adapter, port));
        else if (!port.routable_gid())
            findings.push_back(no_gid(facts, adapter, port));
    }
    return findings;
}

} // namespace rdmaname
