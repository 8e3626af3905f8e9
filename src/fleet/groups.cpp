#include "fleet/groups.h"

#include "model/text.h"

#include <set>

namespace rdmaname {

namespace {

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
    std::ranges::stable_sort(types, [](const HardwareType& a, const HardwareType& b) {
        return std::pair{a.nodes.size(), a.models.size()} > std::pair{b.nodes.size(), b.models.size()};
    });
    return types;
}

// Lists of an earlier release do not say what machine they are of.
bool may_be_one_machine(const HardwareType& a, const HardwareType& b) {
    return a.machines.contains("") || b.machines.contains("") ||
           std::ranges::any_of(a.machines, [&](auto machine) { return b.machines.contains(machine); });
}

// Counting a card whose function is there and has no RDMA device.
std::size_t cards_in_common(const HardwareType& type, const HardwareType& larger) {
    std::vector<std::string_view> absent;
    std::set_difference(larger.models.begin(), larger.models.end(), type.models.begin(), type.models.end(),
                        std::back_inserter(absent));
    const auto& idle = type.nodes.front()->idle_ids;
    std::multiset<std::string_view> functions{idle.begin(), idle.end()};
    std::erase_if(absent,
                  [&](std::string_view model) { return !functions.extract(model.substr(0, model.find(' '))).empty(); });
    return larger.models.size() - absent.size();
}

bool is_cut_off(const HardwareType& type, const HardwareType& fuller) {
    return type.models.empty() || (fuller.has_infiniband && !type.has_infiniband);
}

bool may_lack_cards_of(const HardwareType& type, const HardwareType& fuller) {
    return &type != &fuller && may_be_one_machine(type, fuller) &&
           std::includes(fuller.models.begin(), fuller.models.end(), type.models.begin(), type.models.end()) &&
           (4 * type.nodes.size() <= fuller.nodes.size() || is_cut_off(type, fuller));
}

// How many cards apart the two are; nothing if they are different hardware. One size of VM often has some of the cards
// of another, so a node that lacks many belongs only if that is rare, or if it has no fabric left.
std::optional<std::size_t> distance_to(const HardwareType& type, const HardwareType& larger) {
    if (!may_be_one_machine(type, larger))
        return std::nullopt;
    const std::size_t common = cards_in_common(type, larger);
    const std::size_t lacking = larger.models.size() - common;
    const std::size_t further = type.models.size() - std::min(common, type.models.size());
    const bool is_rare = type.nodes.size() <= std::max<std::size_t>(1, larger.nodes.size() / 100);
    const bool belongs = lacking + further <= 1 || common > std::max(lacking, further) ||
                         (further == 0 && (is_rare || is_cut_off(type, larger)));
    return belongs ? std::optional{lacking + further} : std::nullopt;
}

const FleetNode* typical_node(const HardwareType& type) {
    std::map<std::vector<std::string_view>, std::size_t> counts;
    std::pair<std::size_t, const FleetNode*> best{0, nullptr};
    for (const FleetNode* node : type.nodes) {
        std::vector<std::string_view> names;
        for (const auto& device : node->devices)
            if (device.is_card())
                names.emplace_back(device.value(Aspect::name));
        std::sort(names.begin(), names.end());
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

std::vector<Peers> group_by_hardware(const std::vector<FleetNode>& nodes) {
    // Keeps the time in proportion where no two nodes are alike.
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
        auto& members = groups[nearest.second].nodes;
        members.insert(members.end(), type.nodes.begin(), type.nodes.end());
    }
    for (std::size_t g = 0; g < groups.size(); g++)
        for (std::size_t other = 0; other < std::min(groups.size(), most_candidates); other++)
            groups[g].may_lack_cards = groups[g].may_lack_cards || may_lack_cards_of(*leaders[g], *leaders[other]);
    std::ranges::stable_sort(groups, [](const Peers& a, const Peers& b) { return a.nodes.size() > b.nodes.size(); });
    return groups;
}

} // namespace rdmaname
