#include "report/gpu_offer.h"

#include "jobs/job_ports.h"
#include "naming/advice.h"

#include <algorithm>

namespace rdmaname {
namespace {

using Kindred = std::vector<const Device*>; // of one driver and link layer

// The commonest kind, but InfiniBand before Ethernet, which beside it is the front end. EFA is the fabric in any case.
Kindred fabric_cards(const Host& host) {
    std::map<std::pair<std::string, Link>, Kindred> by_kind;
    for (const auto& device : host.devices)
        if (const Card& card = device.card;
            card.kind == Kind::physical && card.pci && !card.internal && !device.sub_device &&
            !is_azure_network_vf(card.pci_id, card.link != Link::infiniband, is_azure(host.machine.dmi)))
            by_kind[{card.driver, card.link}].push_back(&device);
    const auto best = std::ranges::max_element(by_kind, {}, [](const auto& kind) {
        return std::tuple{kind.first.first == "efa", kind.first.second == Link::infiniband, kind.second.size()};
    });
    return best == by_kind.end() ? Kindred{} : best->second;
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
    const Kindred cards = fabric_cards(host);
    std::vector<PciEndpoint> functions(cards.size());
    std::ranges::transform(cards, functions.begin(), &Device::endpoint);
    const GpuPairing pairing = pair_with_gpus(host.topology.gpus, functions, {});
    if (!pairing.is_paired())
        return {};
    const Device& first = **std::ranges::find_if(cards, [&](const Device* d) { return pairing.seat_of(*d->card.pci); });
    return try_line(line_for(stem_of(first), first.card, pairing), host);
}

} // namespace rdmaname
