#include "ports/listing.h"

#include "model/text.h"

namespace rdmaname {

std::optional<PartitionKey> PartitionKey::parse(std::string_view text) {
    const auto value = text.starts_with("0x") ? parse_number<std::uint16_t>(text.substr(2), 16) : std::nullopt;
    if (!value || (*value & 0x7fff) == 0)
        return std::nullopt;
    return PartitionKey{*value};
}

std::string PartitionKey::str() const {
    return fmt::format("0x{:04x}", value);
}

std::optional<PartitionKey> telling_key(const std::vector<PartitionKey>& keys) {
    const auto best = std::ranges::max_element(keys, [](PartitionKey a, PartitionKey b) {
        return std::pair{!a.is_default(), a.value} < std::pair{!b.is_default(), b.value};
    });
    return best == keys.end() ? std::nullopt : std::optional{*best};
}

constexpr std::array port_states{"nop",          "down",    "init", "armed",        "active",
                                 "active_defer", "unknown", "",     "not answering"};

std::string to_string(PortState state) {
    return port_states.at(static_cast<std::size_t>(state));
}

PortState parse_port_state(std::string_view text) {
    return parse_enum<PortState>(port_states, text).value_or(PortState::unknown);
}

unsigned gigabits_of(std::string_view rates) {
    unsigned sum = 0;
    for (const auto rate : split(rates, ','))
        sum += parse_number<std::uint16_t>(rate.substr(0, rate.find_first_of(". "))).value_or(0);
    return sum;
}

std::vector<const ListedDevice*> Listing::present() const {
    const auto address = [](const ListedDevice& listed) { return &listed; };
    auto all = mapped(devices, address);
    append(all, mapped(in_other_netns, address));
    return all;
}

bool Listing::has_all_ports() const {
    return std::ranges::all_of(devices, [](const ListedDevice& listed) {
        return !listed.details.ports.empty() && listed.details.ports.front().link == listed.device.card.link;
    });
}

const ListedDevice* Listing::parent_of(const ListedDevice& child) const {
    const auto function = child.device.card.parent();
    // Functions that share an e-switch have the device of the first.
    const ListedDevice* parent = nullptr;
    for (const auto& listed : devices)
        if (const Card& card = listed.device.card;
            function && card.pci && card.kind == Kind::physical && !listed.device.sub_device &&
            (card.pci == function || (!parent && on_one_card(*card.pci, *function) && listed.details.is_switchdev())))
            parent = &listed;
    return parent;
}

bool Listing::is_on_eswitch(const ListedDevice& child) const {
    const ListedDevice* parent = child.device.card.parent() ? parent_of(child) : nullptr;
    return parent && parent->details.is_switchdev();
}

Host Listing::host_at_boot() const {
    Host whole{.devices = {},
               .machine = host.machine,
               .deviceless = host.deviceless,
               .taken_names = {},
               .topology = host.topology};
    for (const ListedDevice* listed : present()) {
        Device& device = whole.devices.emplace_back(listed->device);
        device.index = static_cast<std::uint32_t>(whole.devices.size() - 1);
        device.presence = Presence::listed;
    }
    return whole;
}

std::vector<Port> Details::wired_ports() const {
    if (!is_switchdev())
        return ports;
    const auto uplinks = filtered(ports, &Port::uplink);
    // An older listing marks none.
    return uplinks.empty() ? std::vector{ports.back()} : uplinks;
}

std::string Details::by_port(std::string (*get)(const Port&)) const {
    auto values = mapped(wired_ports(), get);
    if (std::adjacent_find(values.begin(), values.end(), std::not_equal_to{}) == values.end())
        values.resize(std::min<std::size_t>(values.size(), 1));
    return join(values, ",");
}

std::vector<const ListedDevice*> Listing::children_of(const ListedDevice& parent) const {
    std::vector<const ListedDevice*> children;
    for (const auto& listed : devices)
        if (listed.device.card.parent() && parent_of(listed) == &parent)
            children.push_back(&listed);
    return children;
}

} // namespace rdmaname
