#include "fleet/comparison.h"

#include "model/text.h"

#include <unordered_set>

namespace rdmaname {
namespace {

using Voters = std::vector<const FleetNode*>;
using Ballot = std::map<std::string_view, Voters>;
using Ballots = std::array<Ballot, aspect_count>;

Ballot& ballot_for(Ballots& ballots, Aspect aspect) {
    return ballots.at(static_cast<std::size_t>(aspect));
}

std::map<Counterpart, Ballots> collect_votes(const Peers& peers) {
    std::map<Counterpart, Ballots> votes;
    for (const FleetNode* node : peers.nodes) {
        const auto counterparts = counterparts_of(*node, *peers.typical);
        // A missing card leaves its neighbours unpaired, which is no second fault.
        const bool lacks_card = std::ranges::count_if(node->devices, &NodeDevice::is_card) <
                                std::ranges::count_if(peers.typical->devices, &NodeDevice::is_card);
        for (std::size_t d = 0; d < counterparts.size(); d++) {
            Ballots& ballots = votes[counterparts[d]];
            for (std::size_t aspect = 0; aspect < aspect_count; aspect++)
                if (const std::string& value = node->devices[d].values.at(aspect);
                    !value.empty() && !(lacks_card && static_cast<Aspect>(aspect) == Aspect::gpu))
                    ballots.at(aspect)[value].push_back(node);
            // VFs come and go with the guests, so a VF never counts as missing.
            if (node->devices[d].is_card())
                ballot_for(ballots, Aspect::card)[card_present].push_back(node);
        }
    }
    return votes;
}

// Both lists are in the order of the group.
void add_absentees(Ballot& ballot, const Peers& peers, const Counterpart& counterpart) {
    const Voters& present = ballot[card_present];
    const std::string pci_id{counterpart.model.substr(0, counterpart.model.find(' '))};
    auto next = present.begin();
    for (const FleetNode* node : peers.nodes)
        if (next != present.end() && *next == node)
            ++next;
        else
            ballot[contains(node->deviceless_ids, pci_id) ? card_deviceless : card_absent].push_back(node);
}

ValueGroup value_group_of(const Ballot::value_type& entry) {
    return {mapped(entry.second, &FleetNode::name), std::string{entry.first}};
}

std::string_view commonest(const Ballot& ballot) {
    const auto most = std::ranges::max_element(ballot, {}, [](const auto& entry) { return entry.second.size(); });
    return most == ballot.end() ? "" : most->first;
}

// Devices that differ in the same way on the same nodes share a difference. The order is by nodes.
using DifferenceKey = std::tuple<std::vector<ValueGroup>, Aspect, std::optional<std::string>, std::string_view>;
using DevicesByDifference = std::map<DifferenceKey, std::vector<std::string>>;

void count_ballot(const Ballot& ballot, Aspect aspect, std::string_view device, DevicesByDifference& differences) {
    std::vector<std::string_view> votes;
    for (const auto& [value, nodes] : ballot)
        votes.insert(votes.end(), nodes.size(), value);
    // Speeds go by their numbers, since "2X NDR" is as fast as "4X HDR". The usual one is the highest that at least
    // half reach, so slow links cannot hide by splitting the vote. A few faster links are no fault, unless they are
    // over four times as fast: no fabric is built that way.
    const bool is_speed = aspect == Aspect::rate || aspect == Aspect::pcie_width;
    const auto median = votes.begin() + std::ssize(votes) / 2;
    if (is_speed) {
        std::ranges::nth_element(votes, median, {}, gigabits_of);
        if (const auto fastest = std::ranges::max(votes, {}, gigabits_of);
            gigabits_of(fastest) > 4 * gigabits_of(*median))
            *median = fastest;
    }
    const auto usual = is_speed ? *median : commonest(ballot);

    if (is_speed || 2 * ballot.at(usual).size() > votes.size()) {
        for (const auto& entry : ballot)
            if (is_speed ? gigabits_of(entry.first) < gigabits_of(usual) : entry.first != usual)
                differences[{{value_group_of(entry)}, aspect, std::string{usual}, {}}].emplace_back(device);
    } else if (aspect != Aspect::ib_subnet && aspect != Aspect::ip_subnet) { // A routed fabric has a subnet a port.
        auto groups = mapped(ballot, value_group_of);
        std::ranges::stable_sort(groups, std::greater{}, [](const ValueGroup& group) { return group.nodes.size(); });
        differences[DifferenceKey{std::move(groups), aspect, std::nullopt, std::string_view{}}].emplace_back(device);
    }
}

DevicesByDifference find_differences(const Peers& peers) {
    DevicesByDifference differences;
    for (auto& [counterpart, ballots] : collect_votes(peers)) {
        const auto device = commonest(ballot_for(ballots, Aspect::name));
        Ballot& cards = ballot_for(ballots, Aspect::card);
        // Report the nodes that have a rare card. Listing all nodes without it would take time for each such card.
        if (!cards.empty() && 2 * cards[card_present].size() < peers.nodes.size()) {
            differences[{{value_group_of(*cards.begin())}, Aspect::card, std::string{card_absent}, counterpart.model}]
                .emplace_back(device);
            cards.clear();
        } else if (!cards.empty()) {
            add_absentees(cards, peers, counterpart);
        }
        for (std::size_t aspect = 0; aspect < aspect_count; aspect++)
            if (ballots.at(aspect).size() > 1)
                count_ballot(ballots.at(aspect), static_cast<Aspect>(aspect), device, differences);
    }
    // Machines with and without GPUs may well have the same cards, so each type of machine has its own vote.
    std::map<std::string_view, Ballot> gpus;
    for (const FleetNode* node : peers.nodes)
        if (!node->gpus.empty())
            gpus[node->machine][node->gpus].push_back(node);
    for (const auto& [machine, ballot] : gpus)
        count_ballot(ballot, Aspect::gpus, "", differences);
    return differences;
}

Group compare_peers(const Peers& peers) {
    Group group{peers.hardware, peers.typical->machine, {}, {}, {}, peers.may_lack_cards};
    std::unordered_set<std::string> differing;
    for (auto& [key, devices] : find_differences(peers)) {
        const auto& [value_groups, aspect, usual, model] = key;
        if (aspect == Aspect::gpus)
            devices.clear();
        group.differences.push_back({aspect, std::move(devices), usual, value_groups, std::string{model}});
        for (const auto& value_group : value_groups)
            differing.insert(value_group.nodes.begin(), value_group.nodes.end());
    }
    for (const FleetNode* node : peers.nodes) {
        group.nodes.push_back(node->name);
        if (!differing.contains(node->name))
            group.alike.push_back(node->name);
    }
    return group;
}

} // namespace

Comparison compare_fleet(const Fleet& fleet) {
    Comparison comparison{{}, fleet.lost};
    for (auto& peers : group_by_hardware(fleet.nodes)) {
        std::ranges::sort(peers.nodes, natural_less, &FleetNode::name);
        comparison.groups.push_back(compare_peers(peers));
    }
    return comparison;
}

} // namespace rdmaname
