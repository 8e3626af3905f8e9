// Network interfaces and their addresses.

#include "doctor/facts/sources.h"
#include "model/text.h"
#include "system/addresses.h"

#include <net/if.h>

namespace rdmaname {

namespace {

using Addresses = std::map<std::string, std::vector<std::string>>;

std::optional<Addresses> addresses_from_kernel() {
    const auto found = read_ip_addresses();
    if (!found)
        return std::nullopt;
    Addresses addresses;
    for (const auto& [netdev, list] : *found)
        std::ranges::transform(list, std::back_inserter(addresses[netdev]), &IpAddress::address);
    return addresses;
}

// A directory tree has no list of addresses. An interface that has one has a route to its network, which stands in.
std::optional<Addresses> addresses_from_routes(Reader& reader) {
    const auto routes = reader.bytes("/proc/net/route");
    if (!routes)
        return std::nullopt;
    Addresses addresses;
    for_each_line(*routes, [&](std::string_view line, std::size_t) {
        if (const auto words = words_of(line); words.size() > 1)
            addresses[std::string{words[0]}] = {std::string{words[1]}};
    });
    return addresses;
}

bool is_up(const Reader& reader, const std::string& self) {
    const std::string flags = reader.attribute(self + "/flags").value_or("");
    if (const auto bits = parse_number<unsigned>(flags.starts_with("0x") ? flags.substr(2) : "", 16))
        return (*bits & IFF_UP) != 0;
    return reader.attribute(self + "/operstate") != "down";
}

} // namespace

void gather_netdevs(Reader& reader, Facts& facts) {
    reader.begin(Layer::address);
    auto addresses = facts.system.live ? addresses_from_kernel() : addresses_from_routes(reader);
    for (const auto& name : reader.list("/sys/class/net")) {
        const std::string self = "/sys/class/net/" + name;
        const auto type = parse_number<unsigned>(reader.attribute(self + "/type").value_or(""));
        if (!type)
            continue;
        Netdev& netdev = facts.netdevs.emplace_back();
        netdev.name = name;
        netdev.type = *type;
        netdev.mac = lower(reader.attribute(self + "/address").value_or(""));
        netdev.up = is_up(reader, self);
        netdev.under_netvsc = netdev.is_ethernet() && reader.link_name(self + "/master/device/driver") == "hv_netvsc";
        if (addresses)
            netdev.addresses = (*addresses)[name];
    }
}

} // namespace rdmaname
