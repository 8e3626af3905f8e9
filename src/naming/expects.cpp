#include "model/text.h"
#include "naming/assignment.h"
#include "naming/demands.h"

#include <algorithm>

namespace rdmaname {
namespace {

class ExpectChecker {
public:
    // `unpaired` are the devices that would be the line's, if it could pair them with GPUs.
    ExpectChecker(const Rule& rule, const State& state, const Matches& matches, const Host& host, std::size_t unpaired)
        : rule_{rule}, state_{state}, matches_{matches}, host_{host}, found_{unpaired} {
        for (std::size_t d = 0; d < matches.size(); d++) {
            const Device& device = state.devices[d].device;
            if (matches[d] == &rule && device.presence != Presence::merged && rule.expects_card(device.card))
                found_++;
            if (!rule.positions.empty() && device.card.pci && device.card.kind != Kind::sf && !device.sub_device)
                by_address_.emplace(*device.card.pci, d);
        }
    }

    Demands check() const {
        if (rule_.expect.size() > 1 && !rule_.positions.empty())
            return check_first_positions();
        if (rule_.expect.size() > 1 ? contains(rule_.expect, found_) : found_ >= rule_.expect.front())
            return {};
        std::vector<PciAddress> absent;
        std::ranges::copy_if(rule_.positions, std::back_inserter(absent), [&](const PciAddress& address) {
            return !by_address_.contains(address) || matches_[by_address_.at(address)] != &rule_;
        });
        if (found_ + absent.size() != rule_.expect.front())
            return {wrong_count(absent)};
        Demands demands;
        for (const auto& address : absent)
            demands.push_back(absent_at(address));
        return demands;
    }

private:
    // A card counts whichever line names it. So an earlier line makes no hole, and its count cannot hide one.
    Demands check_first_positions() const {
        std::vector<bool> filled;
        std::size_t reach = 0;
        std::set<std::string> patterns;
        for (const auto& address : rule_.positions) {
            const auto d = by_address_.find(address);
            filled.push_back(d != by_address_.end() &&
                             rule_.fits(state_.devices[d->second].device.card, host_.machine));
            if (const Rule* line = filled.back() ? matches_[d->second] : nullptr;
                line && (line == &rule_ || !line->optional)) {
                reach = filled.size();
                patterns.insert(line->name.pattern());
            }
        }
        const auto wanted = std::ranges::lower_bound(rule_.expect, reach);
        if (wanted == rule_.expect.end() || *wanted > filled.size())
            return {wrong_count({})};
        Demands demands;
        for (std::size_t position = 0; position < *wanted; position++)
            if (!filled[position])
                demands
                    .emplace_back(
                        absent_at(rule_.positions[position], reach == 0 || patterns.contains(rule_.name.pattern())))
                    .patterns = patterns;
        return demands;
    }

    static Card card_at(const PciAddress& address) {
        Card card;
        card.pci = address;
        return card;
    }

    std::string name_at(const PciAddress& address) const { return fixed_name(rule_, card_at(address)).value_or(""); }

    // A card that the line would take but for its address.
    const Card* stray_card(const PciAddress& address) const {
        for (const auto& [pci, d] : by_address_) {
            Card moved = state_.devices[d].device.card;
            moved.pci = address;
            const auto is_like = [&](std::size_t other) {
                return matches_[other] == &rule_ && state_.devices[other].device.card.pci_id == moved.pci_id;
            };
            if (!contains(rule_.positions, pci) && (!matches_[d] || matches_[d] > &rule_) &&
                rule_.fits(moved, host_.machine) && std::ranges::any_of(by_address_, [&](const auto& entry) {
                    return found_ == 0 || is_like(entry.second);
                }))
                return &state_.devices[d].device.card;
        }
        return nullptr;
    }

    Demand absent_at(const PciAddress& address, bool has_name = true) const {
        const std::string name = has_name ? name_at(address) : "";
        Finding finding{Code::missing, Severity::error, name, say_missing(name, card_at(address), host_),
                        "Look for the card in lspci, and for the cause in dmesg."};
        if (const auto d = by_address_.find(address); d != by_address_.end()) {
            const Card& card = state_.devices[d->second].device.card;
            const Condition* condition = rule_.mismatch(card, host_.machine);
            finding.message += condition
                                   ? ": the device at that address does not meet " + printable(condition->str())
                                   : ": " + matches_[d->second]->origin + " names the device at that address first";
            finding.fix = "Correct the device or " + rule_.origin + ", then run 'rdmaname apply'.";
        } else if (const Card* stray = stray_card(address)) {
            finding.fix = "The line does not list the adapter at " + stray->place() + ". If " + address.str() +
                          " is mistyped, correct it in " + rule_.origin + " and run 'rdmaname apply'.";
        }
        return {&rule_, finding, {address.str()}, {{name, address, rule_.origin}}};
    }

    Demand wrong_count(const std::vector<PciAddress>& absent) const {
        const auto next = std::ranges::upper_bound(rule_.expect, found_);
        const std::string numbers = "expects " + list_in_words(numbers_as_text(rule_.expect), "or") + " and finds " +
                                    std::to_string(found_) + " (" + rule_.origin + ")";
        const std::string& pattern = rule_.name.pattern();
        Demand demand{&rule_, {Code::missing, Severity::error}, {count_of(found_, "device")}};
        if (next == rule_.expect.end()) {
            demand.finding.message = "there are too many devices for " + pattern + ": the line " + numbers;
            demand.finding.fix = "Narrow the line's conditions or change its expect, then run 'rdmaname apply'.";
            return demand;
        }
        std::vector<std::string> places;
        for (const auto& address : absent) {
            places.push_back(name_at(address) + " (" + address.str() + ")");
            demand.absent.push_back({name_at(address), address, rule_.origin});
        }
        demand.finding.message = count_of(*next - found_, "device") + " for " + pattern +
                                 (*next - found_ == 1 ? " is" : " are") + " missing" +
                                 (places.empty() ? "" : " among " + list_in_words(places)) + ": the line " + numbers;
        demand.finding.fix =
            "Look for the cards in lspci, and for the cause in dmesg. 'rdmaname plan -v' shows a device "
            "that is there and does not match.";
        // Whoever has waived more than this has waived this too.
        for (std::size_t fewer = 0; fewer < found_; fewer++)
            demand.lacks.push_back(count_of(fewer, "device"));
        return demand;
    }

    const Rule& rule_;
    const State& state_;
    const Matches& matches_;
    const Host& host_;
    std::size_t found_;
    std::map<PciAddress, std::size_t> by_address_;
};

} // namespace

Demands unmet_expects(const State& state, const Matching& matching, const Rules& rules, const Host& host) {
    Demands demands;
    for (const auto& rule : rules.lines) {
        // Enough lost cards leave nothing to pair, and that must not silence the line that expects them.
        const GpuLine* line = matching.gpu_line(&rule);
        const bool is_unpaired = line && line->is_inert() && !host.topology.gpus.empty();
        if (!rule.expect.empty() && (is_unpaired || !matching.is_inert(rule, host.machine)))
            append(
                demands,
                ExpectChecker{rule, state, matching.matches, host, is_unpaired ? line->passed_on.size() : 0}.check());
    }
    return demands;
}

std::string say_missing(const std::string& name, const Card& card, const Host& host) {
    std::string text =
        (name.empty() ? "the adapter at " + card.place() : printable(name) + " (" + card.place() + ")") + " is missing";
    const auto function = std::ranges::find_if(host.idle, [&](const PciFunction& f) { return f.pci == card.pci; });
    if (function == host.idle.end())
        return text;
    return text + (function->bonded ? ": its PCI function is in a bond, but has no RDMA device of its own or the bond's"
                                    : ": its PCI function is there, but has no RDMA device");
}

} // namespace rdmaname
