#include "report/gpu_offer.h"

#include "model/text.h"
#include "naming/advice.h"

#include <algorithm>

namespace rdmaname {
namespace {

using Kindred = std::vector<const Device*>; // of one driver and link layer

// InfiniBand comes first, and then the largest.
std::vector<Kindred> kinds_of_card(const Host& host) {
    std::map<std::pair<std::string, Link>, Kindred> by_kind;
    for (const auto& device : host.devices)
        if (const Card& card = device.card;
            card.kind == Kind::physical && card.pci && !card.internal && !device.sub_device)
            by_kind[{card.driver, card.link}].push_back(&device);
    std::vector<Kindred> kinds;
    std::ranges::transform(by_kind, std::back_inserter(kinds), [](const auto& entry) { return entry.second; });
    std::ranges::stable_sort(kinds, std::greater{}, [](const Kindred& kind) {
        return std::pair{kind.front()->card.link == Link::infiniband, kind.size()};
    });
    return kinds;
}

std::string line_for(const std::string& stem, const Card& card, const GpuPairing& pairing) {
    const bool several = std::ranges::any_of(pairing.seats, [](const auto& seat) { return seat.second.slot.nth > 0; });
    return stem + (several ? "{gpu}_{nth}" : "{gpu}") + " driver=" + spell_value(card.driver) +
           (card.link == Link::unknown ? "" : " link=" + std::string{to_string(card.link)}) +
           (pairing.per_gpu > 1 ? " per_gpu=" + std::to_string(pairing.per_gpu) : "") + " fabric";
}

// As at a first boot with no other line.
GpuOffer try_line(const std::string& line, const Host& host) {
    const Rules rules = parse_rules({{{"the offered line", line, ""}}, {}});
    const Record none;
    const Plan plan = make_plan(rules, host, &none, {}, {}, Mode::apply);
    if (plan.gpu_lines.empty() || !plan.awaited.missing.empty())
        return {.line = "", .findings = plan.awaited.missing};
    return {line, plan.gpu_lines.front().names, find_twins(plan)};
}

} // namespace

GpuOffer offer_gpu_line(const Host& host, const std::function<std::string(const Device&)>& stem_of) {
    for (const Kindred& kind : kinds_of_card(host)) {
        std::vector<PciEndpoint> functions(kind.size());
        std::ranges::transform(kind, functions.begin(), &Device::endpoint);
        const GpuPairing pairing = pair_with_gpus(host.topology.gpus, functions, {});
        if (!pairing.is_paired())
            continue;
        const Device& first =
            **std::ranges::find_if(kind, [&](const Device* d) { return pairing.seat_of(*d->card.pci); });
        GpuOffer offer = try_line(line_for(stem_of(first), first.card, pairing), host);
        // The lesser kinds are for storage or the front end, and do not stand in for a fabric that lacks a card.
        if (!offer.line.empty() || !offer.findings.empty())
            return offer;
    }
    return {};
}

} // namespace rdmaname
