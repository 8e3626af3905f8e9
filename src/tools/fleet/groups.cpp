#include "fleet/groups.h"

#include "model/finding.h"
#include "model/text.h"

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
    return join(mapped(keys, &PartitionKey::str), "+");
}

// A port that is not active shows whatever values it powered up with.
std::string of_active_ports(const Details& details, std::string Port::*fact) {
    std::vector<std::string> values;
    for (const auto& port : details.wired_ports())
        if (port.active() && !(port.*fact).empty())
            values.push_back(port.*fact);
    return join(values, ",");
}

NodeDevice node_device_from(const ListedDevice& listed, const Listing& listing) {
    // A listing without "cpus" is from a release that did not know GPUs.
    const bool tells_gpu = listing.host.machine.cpus && !listed.details.ports.empty();
    const Card& card = listed.device.card;
    const Details& details = listed.details;
    const auto place = card.parent() ? card.parent() : card.pci;
    const std::string child = card.sf ? fmt::format("SF {}", *card.sf) : card.vf ? fmt::format("VF {}", *card.vf) : "";
    return {model_of(card),
            place ? place->str() : "",
            child,
            {"", listed.device.name,
             details.by_port([](const Port& port) { return std::string{to_string(port.link)}; }),
             details.by_port([](const Port& port) { return to_string(port.state); }), keys_of(details),
             listed.rule.empty() ? "none" : listed.rule, details.firmware,
             !tells_gpu            ? ""
             : listed.gpus.empty() ? "none"
                                   : std::to_string(listed.gpus.front()),
             of_active_ports(details, &Port::subnet_prefix), of_active_ports(details, &Port::ip_subnet),
             of_active_ports(details, &Port::rate), details.pcie_width ? std::to_string(*details.pcie_width) : ""}};
}

using Cards = std::vector<const NodeDevice*>;
using Positions = std::vector<std::optional<std::size_t>>;

std::map<std::string_view, Cards> cards_by_model(const FleetNode& node) {
    std::map<std::string_view, Cards> cards;
    for (const auto& device : node.devices)
        if (device.is_card())
            cards[device.model].push_back(&device);
    return cards;
}

Positions match_by(const Cards& cards, const Cards& typical, auto key) {
    std::map<std::string_view, std::size_t> free;
    for (std::size_t t = 0; t < typical.size(); t++)
        free.emplace(key(*typical[t]), t);
    Positions positions;
    for (const NodeDevice* card : cards) {
        const auto found = free.extract(key(*card));
        positions.push_back(found ? std::optional{found.mapped()} : std::nullopt);
    }
    return positions;
}

std::vector<std::size_t> positions_of(const Cards& cards, const Cards& typical) {
    Positions matched(cards.size());
    if (cards.size() != typical.size()) {
        matched = match_by(cards, typical, [](const NodeDevice& d) -> std::string_view { return d.place; });
        const auto strays = static_cast<std::size_t>(std::count(matched.begin(), matched.end(), std::nullopt));
        if (cards.size() - strays < std::min(cards.size(), typical.size()))
            matched =
                match_by(cards, typical, [](const NodeDevice& d) -> std::string_view { return d.value(Aspect::name); });
    }

    std::vector<bool> taken(std::max(cards.size(), typical.size()));
    for (const auto& position : matched)
        if (position)
            taken[*position] = true;
    std::vector<std::size_t> positions;
    std::size_t next = 0;
    for (const auto& position : matched) {
        while (!position && taken[next])
            next++;
        positions.push_back(position ? *position : next++);
    }
    return positions;
}

using Models = std::multiset<std::string_view>;

// Nodes that have exactly the same cards.
struct HardwareType {
    Models models;
    std::vector<const FleetNode*> nodes;
    std::set<std::string_view> machines;
    bool has_infiniband = false;
};

std::vector<HardwareType> hardware_types(const std::vector<FleetNode>& nodes) {
    std::map<Models, HardwareType> by_models;
    for (const auto& node : nodes) {
        Models models;
        bool has_infiniband = false;
        for (const auto& device : node.devices)
            if (device.is_card()) {
                models.insert(device.model);
                has_infiniband = has_infiniband || has_text(device.value(Aspect::link), "infiniband");
            }
        HardwareType& type = by_models[std::move(models)];
        type.nodes.push_back(&node);
        type.machines.insert(node.machine);
        type.has_infiniband = type.has_infiniband || has_infiniband;
    }
    std::vector<HardwareType> types;
    for (auto& [models, type] : by_models)
        types.emplace_back(std::move(type)).models = models;
    std::ranges::stable_sort(types, std::greater{}, [](const HardwareType& t) {
        return std::pair{t.nodes.size(), t.models.size()};
    });
    return types;
}

// Listings from an earlier release do not name the machine type.
bool may_be_one_machine(const HardwareType& a, const HardwareType& b) {
    return a.machines.contains("") || b.machines.contains("") ||
           std::ranges::any_of(a.machines, [&](auto machine) { return b.machines.contains(machine); });
}

// A card whose function is present without an RDMA device counts as being in common.
std::size_t cards_in_common(const HardwareType& type, const HardwareType& larger) {
    std::vector<std::string_view> absent;
    std::ranges::set_difference(larger.models, type.models, std::back_inserter(absent));
    const auto& deviceless = type.nodes.front()->deviceless_ids;
    std::multiset<std::string_view> functions{deviceless.begin(), deviceless.end()};
    std::erase_if(absent,
                  [&](std::string_view model) { return !functions.extract(model.substr(0, model.find(' '))).empty(); });
    return larger.models.size() - absent.size();
}

bool is_cut_off(const HardwareType& type, const HardwareType& fuller) {
    return type.models.empty() || (fuller.has_infiniband && !type.has_infiniband);
}

bool may_lack_cards_of(const HardwareType& type, const HardwareType& fuller) {
    return &type != &fuller && may_be_one_machine(type, fuller) && std::ranges::includes(fuller.models, type.models) &&
           (4 * type.nodes.size() <= fuller.nodes.size() || is_cut_off(type, fuller));
}

// Returns by how many cards the types differ, or nothing if they are different hardware. One size of VM often has a
// subset of the cards of another. So a node that is missing many cards joins the larger group only if such nodes are
// rare, or if it has no fabric left.
std::optional<std::size_t> distance_to(const HardwareType& type, const HardwareType& larger) {
    if (!may_be_one_machine(type, larger))
        return std::nullopt;
    const std::size_t common = cards_in_common(type, larger);
    const std::size_t missing = larger.models.size() - common;
    const std::size_t extra = type.models.size() - std::min(common, type.models.size());
    const bool is_rare = type.nodes.size() <= std::max<std::size_t>(1, larger.nodes.size() / 100);
    const bool belongs = missing + extra <= 1 || common > std::max(missing, extra) ||
                         (extra == 0 && (is_rare || is_cut_off(type, larger)));
    return belongs ? std::optional{missing + extra} : std::nullopt;
}

const FleetNode* typical_node(const HardwareType& type) {
    std::map<std::vector<std::string_view>, std::size_t> counts;
    std::pair<std::size_t, const FleetNode*> best{0, nullptr};
    for (const FleetNode* node : type.nodes) {
        std::vector<std::string_view> names;
        for (const auto& device : node->devices)
            if (device.is_card())
                names.emplace_back(device.value(Aspect::name));
        std::ranges::sort(names);
        if (const std::size_t count = ++counts[std::move(names)]; count > best.first)
            best = {count, node};
    }
    return best.second;
}

std::string describe_hardware(const Models& models) {
    std::vector<std::string> pieces;
    for (auto model = models.begin(); model != models.end(); model = models.upper_bound(*model))
        pieces.push_back(fmt::format("{} x {}", models.count(*model), *model));
    return pieces.empty() ? "no RDMA device" : join(pieces, ", ");
}

} // namespace

FleetNode node_from(Listing listing) {
    // A card in another network namespace still counts. What cannot be read of it is empty, and has no vote.
    std::ranges::move(listing.in_other_netns, std::back_inserter(listing.devices));
    // Sub-devices are numbered as they appear, and no job uses them.
    std::erase_if(listing.devices, [](const ListedDevice& listed) { return listed.device.sub_device; });
    std::ranges::stable_sort(listing.devices, [](const ListedDevice& a, const ListedDevice& b) {
        return std::is_lt(pci_order(a.device.card, b.device.card));
    });
    FleetNode node{std::move(listing.host_name), std::move(listing.machine_type), {}, {}, 0};
    if (listing.host.machine.cpus)
        node.gpus = std::to_string(listing.host.topology.gpus.size());
    node.devices.reserve(listing.devices.size());
    for (const auto& listed : listing.devices) {
        node.devices.push_back(node_device_from(listed, listing));
        node.guid_sum += listed.device.card.guid.value;
    }
    node.deviceless_ids = mapped(listing.host.deviceless, &PciFunction::pci_id);
    return node;
}

std::vector<Counterpart> counterparts_of(const FleetNode& node, const FleetNode& typical) {
    std::vector<Counterpart> counterparts(node.devices.size());
    std::map<std::string_view, Counterpart> by_place;
    auto typical_cards = cards_by_model(typical);
    for (const auto& [model, cards] : cards_by_model(node)) {
        const auto positions = positions_of(cards, typical_cards[model]);
        for (std::size_t c = 0; c < cards.size(); c++) {
            const Counterpart counterpart{model, positions[c], {}};
            counterparts[static_cast<std::size_t>(cards[c] - node.devices.data())] = counterpart;
            by_place.emplace(cards[c]->place, counterpart);
        }
    }
    for (std::size_t d = 0; d < counterparts.size(); d++)
        if (const NodeDevice& device = node.devices[d]; !device.is_card()) {
            const auto parent = by_place.find(device.place);
            counterparts[d] = parent == by_place.end() ? Counterpart{device.place, 0, {}} : parent->second;
            counterparts[d].child = device.child;
        }
    return counterparts;
}

std::vector<Peers> group_by_hardware(const std::vector<FleetNode>& nodes) {
    // This limit keeps the time linear when no two nodes are alike.
    constexpr std::size_t most_candidates = 64;
    const auto types = hardware_types(nodes);
    std::vector<const HardwareType*> leaders;
    std::vector<Peers> groups;
    for (const auto& type : types) {
        std::pair<std::size_t, std::size_t> nearest{SIZE_MAX, groups.size()};
        for (std::size_t g = 0; g < std::min(groups.size(), most_candidates); g++)
            if (const auto distance = distance_to(type, *leaders[g]))
                nearest = std::min(nearest, std::pair{*distance, g});
        if (nearest.second == groups.size()) {
            leaders.push_back(&type);
            groups.push_back({{}, typical_node(type), describe_hardware(type.models)});
        }
        append(groups[nearest.second].nodes, type.nodes);
    }
    for (std::size_t g = 0; g < groups.size(); g++)
        for (std::size_t other = 0; other < std::min(groups.size(), most_candidates); other++)
            groups[g].may_lack_cards = groups[g].may_lack_cards || may_lack_cards_of(*leaders[g], *leaders[other]);
    std::ranges::stable_sort(groups, [](const Peers& a, const Peers& b) { return a.nodes.size() > b.nodes.size(); });
    return groups;
}

} // namespace rdmaname
