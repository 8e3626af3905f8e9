#include "fleet/node.h"

#include "model/text.h"

#include <set>

namespace rdmaname {

namespace {

std::string model_of(const Card& card) {
    if (card.pci_id.empty() && card.board_id.empty())
        return std::string{to_string(card.kind)};
    return std::string{trim(card.pci_id + " " + card.board_id)};
}

// A port that is not active has whatever key it powered up with.
std::string keys_of(const Details& details) {
    std::set<PartitionKey, std::greater<>> keys;
    for (const auto& port : details.ports)
        if (port.active())
            keys.insert(port.pkeys.begin(), port.pkeys.end());
    std::string text;
    for (const auto key : keys)
        text += (text.empty() ? "" : "+") + key.str();
    return text;
}

// A port that is not active has whatever it powered up with.
std::string of_active_ports(const Details& details, std::string Port::*fact) {
    std::vector<std::string> values;
    for (const auto& port : details.wired_ports())
        if (port.active() && !(port.*fact).empty())
            values.push_back(port.*fact);
    return join(values, ",");
}

NodeDevice node_device_from(const ListedDevice& listed, const Listing& listing) {
    const bool tells_gpu = listing.machine.cpus && !listed.details.ports.empty();
    const Card& card = listed.device.card;
    const Details& details = listed.details;
    const auto place = card.parent() ? card.parent() : card.pci;
    const std::string child = card.sf ? fmt::format("SF {}", *card.sf) : card.vf ? fmt::format("VF {}", *card.vf) : "";
    return {model_of(card),
            place ? place->str() : "",
            child,
            {"", listed.device.name,
             details.by_port([](const Port& port) { return std::string{to_string(port.link)}; }),
             details.by_port([](const Port& port) { return port.state; }), keys_of(details),
             listed.rule.empty() ? "none" : listed.rule, details.firmware,
             !tells_gpu            ? ""
             : listed.gpus.empty() ? "none"
                                   : std::to_string(listed.gpus.front()),
             of_active_ports(details, &Port::subnet_prefix), of_active_ports(details, &Port::ip_subnet),
             of_active_ports(details, &Port::rate), details.pcie_width ? std::to_string(*details.pcie_width) : ""}};
}

} // namespace

FleetNode node_from(Listing listing) {
    // A lent card is in its place. What cannot be read of it is empty, and has no vote.
    std::ranges::move(listing.lent, std::back_inserter(listing.devices));
    // These are numbered as they come, and no job uses them.
    std::erase_if(listing.devices, [](const ListedDevice& listed) { return listed.device.sub_device; });
    std::ranges::stable_sort(listing.devices, [](const ListedDevice& a, const ListedDevice& b) {
        return std::is_lt(pci_order(a.device.card, b.device.card));
    });
    FleetNode node{std::move(listing.host_name), std::move(listing.machine_type), {}, {}, 0};
    node.devices.reserve(listing.devices.size());
    for (const auto& listed : listing.devices) {
        // A listing without "cpus" is of a release that did not know GPUs.
        node.devices.push_back(node_device_from(listed, listing));
        node.guid_sum += listed.device.card.guid.value;
    }
    for (const auto& function : listing.idle)
        node.idle_ids.push_back(function.pci_id);
    return node;
}

} // namespace rdmaname
