#include "fleet/counterparts.h"

#include <algorithm>

namespace rdmaname {

namespace {

using Cards = std::vector<const NodeDevice*>;
using Positions = std::vector<std::optional<std::size_t>>;

std::map<std::string_view, Cards> cards_by_model(const FleetNode& node) {
    std::map<std::string_view, Cards> cards;
    for (const auto& device : node.devices)
        if (device.is_card())
            cards[device.model].push_back(&device);
    return cards;
}

template <typename Key>
Positions match_by(const Cards& cards, const Cards& typical, Key key) {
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

} // namespace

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

} // namespace rdmaname
