#include "doctor/facts/facts.h"

#include "ports/environment.h"

namespace rdmaname {

Version Version::parse(std::string_view text) {
    constexpr std::size_t most_numbers = 8;
    Version version;
    while (version.numbers.size() < most_numbers) {
        const std::size_t end = std::min(text.find_first_not_of("0123456789"), text.size());
        const auto number = parse_number<unsigned>(text.substr(0, end));
        if (!number)
            break;
        version.numbers.push_back(*number);
        text = text.substr(end).starts_with('.') || text.substr(end).starts_with('-') ? text.substr(end + 1) : "";
    }
    return version;
}

std::string Netdev::short_mac() const {
    const auto bytes = split(mac, ':');
    if (bytes.size() != 20)
        return {};
    std::vector<std::string> kept;
    for (const std::size_t i : {12U, 13U, 14U, 17U, 18U, 19U})
        kept.emplace_back(bytes[i]);
    return join(kept, ":");
}

std::optional<unsigned> Setting::gid_slot() const {
    return find_variable(variable, &DeviceVariable::gid_index) ? parse_number<unsigned>(trim(value)) : std::nullopt;
}

const Gid* PortFacts::routable_gid() const {
    return gids ? find_or_null(*gids, std::mem_fn(&Gid::routable)) : nullptr;
}

bool Adapter::is_infiniband() const {
    // A ConnectX-3, whose ports can be either, has the class "other network controller".
    if (!has_device())
        return function->infiniband_class || (driver_stack() && !function->ethernet_class);
    return contains(ports, Link::infiniband, &Port::link);
}

std::string Adapter::label() const {
    return has_device() ? printable(name()) : function->pci.str() + " (" + function->pci_id + ")";
}

std::string not_in_copy(const std::string& directory, const std::string& question) {
    return "the copy has no " + directory + ", so it cannot tell " + question;
}

const Module* Facts::absent(const std::string& module) const {
    const auto found = absent_modules.find(module);
    return found == absent_modules.end() ? nullptr : &found->second;
}

bool Facts::has_usable_ipoib() const {
    return std::ranges::any_of(netdevs, [](const Netdev& n) { return n.is_ipoib() && n.is_usable(); });
}

std::vector<std::pair<const Netdev*, const Netdev*>> Facts::mac_clashes() const {
    std::map<std::string, const Netdev*> ethernet;
    for (const auto& other : netdevs)
        if (other.is_ethernet() && !other.mac.empty())
            ethernet.emplace(other.mac, &other);
    std::vector<std::pair<const Netdev*, const Netdev*>> clashes;
    for (const auto& ipoib : netdevs)
        if (const auto same = ethernet.find(ipoib.short_mac()); ipoib.is_ipoib() && same != ethernet.end())
            clashes.emplace_back(same->second, &ipoib);
    return clashes;
}

} // namespace rdmaname
