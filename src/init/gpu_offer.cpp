#include "init/gpu_offer.h"

#include "jobs/job_ports.h"
#include "verdict/advice.h"
#include "verdict/missing.h"

#include <algorithm>
#include <fmt/format.h>

namespace rdmaname {
namespace {

using Kindred = std::vector<const Device*>; // of one driver and link layer

// The commonest kind among the cards that jobs would use if no rule said which. EFA is the fabric in any case.
Kindred fabric_cards(const Host& host) {
    Listing listing{"", host.machine, {}, {}};
    for (const auto& device : host.devices)
        listing.devices.push_back({device, {{{1, device.card.link}}}});
    const PortRole role = role_that_jobs_use(listing);
    std::map<std::pair<std::string, Link>, Kindred> by_kind;
    for (std::size_t d = 0; d < host.devices.size(); d++)
        if (const Card& card = host.devices[d].card;
            card.kind == Kind::physical && card.pci && has_role(listing, listing.devices[d], role))
            by_kind[{card.driver, card.link}].push_back(&host.devices[d]);
    const auto best = std::ranges::max_element(by_kind, {}, [](const auto& kind) {
        return std::tuple{kind.first.first == "efa", kind.second.size()};
    });
    return best == by_kind.end() ? Kindred{} : best->second;
}

std::string line_for(const std::string& stem, const Card& card, const GpuPairing& pairing) {
    const bool several =
        std::ranges::any_of(pairing.seats, [](const auto& seat) { return seat.second.number.nth > 0; });
    return stem + (several ? "{gpu}_{nth}" : "{gpu}") + " driver=" + spell_value(card.driver) +
           (card.link == Link::unknown ? "" : " link=" + std::string{to_string(card.link)}) +
           (pairing.per_gpu > 1 ? fmt::format(" per_gpu={}", pairing.per_gpu) : "") + " fabric";
}

// As at a first boot with no other line.
GpuOffer try_line(const std::string& line, const Host& host) {
    const Rules rules = parse_rules({{{"the offered line", line, ""}}, {}});
    const Record none;
    const Plan plan = make_plan(rules, host, &none, {}, {}, Mode::apply);
    if (plan.gpu_lines.empty() || plan.awaited.any())
        return {.line = "", .findings = tell_what_is_missing(plan, host)};
    return {line, names_after_gpus(plan, plan.gpu_lines.front()), find_twins(plan)};
}

} // namespace

GpuNames names_after_gpus(const Plan& plan, const GpuLine& line) {
    GpuNames names;
    for (const auto& slot : plan.slots)
        if (slot.device && slot.rule == line.rule)
            names.emplace(slot.place.value(), slot.assignment.name);
    return names;
}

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
