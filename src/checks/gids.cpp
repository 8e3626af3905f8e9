// A RoCE port is reached by the IP address of its interface.

#include "checks/checks.h"
#include "checks/roles.h"
#include "model/text.h"

namespace rdmaname {

namespace {

Remark no_gid(const Facts& facts, const Adapter& adapter, const PortFacts& port) {
    const Netdev* netdev = facts.netdev(port.netdev);
    const std::string interface = port.netdev.empty() ? "INTERFACE" : shell_word(port.netdev);
    Remark remark{.level = error_if(!has_addressed_roce_port(facts)),
                  .code = "no-gid",
                  .device = adapter.name,
                  .saw = adapter.label() + " port " + std::to_string(port.number) + " has no RoCE v2 address",
                  .why = "Address resolution fails on it. A link-local GID reaches one segment at most.",
                  .fix = {"Give the interface an address, here and in the network configuration."}};
    if (netdev && !netdev->up)
        remark.fix.commands.push_back("ip link set " + interface + " up");
    if (netdev && netdev->has_address()) {
        remark.saw += ", though " + printable(port.netdev) + " has an IP address";
        remark.fix.advice = "The interface must be up, and RoCE v2 enabled on the card.";
        return remark;
    }
    if (netdev && netdev->addresses)
        remark.saw += ": " + printable(port.netdev) + " has no IP address";
    remark.fix.commands.push_back("ip address add ADDRESS/PREFIX dev " + interface);
    return remark;
}

} // namespace

Remarks check_gids(const Facts& facts, const Adapter& adapter) {
    Remarks remarks;
    for (const auto& port : adapter.ports) {
        const bool spare = !is_for_jobs(facts, adapter, port) && adapter.ports.size() > 1;
        if (port.link != Link::ethernet || !port.active() || adapter.iwarp || adapter.is_made_by(amazon) || spare)
            continue;
        if (!port.gids)
            remarks.push_back(
                unknown("cannot read the GIDs of " + adapter.label() + " port " + std::to_string(port.number)));
        else if (!port.routable_gid())
            remarks.push_back(no_gid(facts, adapter, port));
    }
    return remarks;
}

} // namespace rdmaname
