#include "verdict/verifier.h"

#include "model/identity.h"
#include "model/text.h"

namespace rdmaname {
namespace {

using Status = Sighting::Status;

// An optional card may come at a new address each time, so only so many absent ones are remembered.
constexpr std::size_t most_absent_unneeded = 32;

Matching match(const Baseline& baseline, const Observation& observation) {
    Matching matching{mapped(observation.sightings, [](const Sighting& s) { return &s.device.card; }),
                      mapped(baseline.devices, [](const KnownDevice& known) { return &known.card; })};

    // A card that has changed its link layer is of no use to the jobs that had it, even under the same name.
    const auto pair_if = [&](auto test) {
        matching.pair_if([&](std::size_t p, std::size_t r) {
            const KnownDevice& now = observation.sightings[p].device;
            const KnownDevice& known = baseline.devices[r];
            return (!known.for_jobs || known.has_rule || links_agree(now.card.link, known.card.link)) &&
                   test(identity_of(now.card, known.card), now, known);
        });
    };
    const auto is = [](Identity wanted) {
        return [wanted](Identity identity, const auto&, const auto&) { return identity == wanted; };
    };
    const auto has_its_name = [](Identity, const KnownDevice& now, const KnownDevice& known) {
        return now.name == known.name && links_agree(now.card.link, known.card.link);
    };
    pair_if(is(Identity::same));
    pair_if([&](Identity identity, const KnownDevice& now, const KnownDevice& known) {
        return identity != Identity::unrelated && now.name == known.name;
    });
    pair_if(is(Identity::moved));
    // Once some addresses are new, an old one may be a neighbour's.
    if (matching.has_new_address())
        pair_if(has_its_name);
    pair_if(is(Identity::replaced));
    pair_if(has_its_name);
    // A required name must be there, unless the rules no longer give it. For the others a card of the model will do.
    pair_if([&](Identity, const KnownDevice& now, const KnownDevice& known) {
        return !known.card.pci_id.empty() && now.card.pci_id == known.card.pci_id && now.card.link == known.card.link &&
               now.card.kind == Kind::physical && now.has_rule == known.has_rule &&
               (known.required ? baseline.rules_hash != observation.rules_hash : !known.has_rule);
    });
    return matching;
}

// Within the boot that first sees a device with no rule, other udev rules may still be renaming it.
bool is_bound_to_name(const KnownDevice& known, const KnownDevice& now, const Observation& observation) {
    return identity_of(now.card, known.card) != Identity::unrelated &&
           (known.has_rule || known.boot.empty() || known.boot != observation.boot);
}

KnownDevice followed(KnownDevice known, const Sighting& sighting, const Observation& observation, Renewal renewal) {
    const KnownDevice& now = sighting.device;
    if (!now.name.empty() && (renewal != Renewal::none || !is_bound_to_name(known, now, observation)))
        known.name = now.name;
    if (known.name == now.name) {
        known.has_rule = now.has_rule;
        known.required = now.required;
        known.optional = now.optional;
    }
    if (renewal == Renewal::hardware)
        known.active_ports.clear();
    known.active_ports.insert(now.active_ports.begin(), now.active_ports.end());
    if (sighting.status != Status::absent)
        known.card = now.card;
    if (sighting.status < Status::changing)
        known.for_jobs = now.for_jobs;
    return known;
}

} // namespace

Differences compare(const Baseline& baseline, const Observation& observation) {
    const auto& sightings = observation.sightings;
    Differences differences{std::vector<const KnownDevice*>(sightings.size())};
    if (is_resize(baseline.size, observation.size))
        return differences;

    const Matching matching = match(baseline, observation);
    for (std::size_t s = 0; s < sightings.size(); s++)
        if (const auto partner = matching.partner_of(s)) {
            const KnownDevice& known = *(differences.known[s] = &baseline.devices[*partner]);
            const KnownDevice& now = sightings[s].device;
            if (sightings[s].status < Status::changing && now.name != known.name &&
                is_bound_to_name(known, now, observation))
                differences.renamed.push_back({&known, &now});
        }
    for (std::size_t k = 0; k < baseline.devices.size(); k++) {
        const auto is_with_a_guest = [&](const PciFunction& function) {
            return function.pci == baseline.devices[k].card.pci && function.is_passed_through();
        };
        if (!matching.is_paired(k) && std::ranges::none_of(observation.deviceless, is_with_a_guest))
            differences.gone.push_back(&baseline.devices[k]);
    }
    return differences;
}

Baseline updated(const Baseline& baseline, const Observation& observation, Renewal renewal) {
    const Differences differences = compare(baseline, observation);
    Baseline next{{}, observation.rules_hash, observation.size};
    bool differs = false;
    for (std::size_t s = 0; s < observation.sightings.size(); s++) {
        const Sighting& sighting = observation.sightings[s];
        if (const KnownDevice* known = differences.known[s]) {
            if (renewal != Renewal::none && sighting.status == Status::provisional)
                continue;
            next.devices.push_back(followed(*known, sighting, observation, renewal));
            differs = differs || (!sighting.device.name.empty() && next.devices.back().name != sighting.device.name);
        } else if (sighting.status == Status::stable && sighting.device.card.kind == Kind::physical) {
            next.devices.emplace_back(sighting.device).boot = sighting.device.has_rule ? "" : observation.boot;
        }
    }

    // `apply` with other rules forgets the absent devices that the old rules named.
    const bool has_new_rules = renewal == Renewal::names && baseline.rules_hash != observation.rules_hash;
    // So does `apply --renumber` one whose name it gives to another, if that is optional or no required name is vacant.
    const auto is_given = [&](const KnownDevice& known) {
        return contains(next.devices, known.name, &KnownDevice::name);
    };
    const bool has_all_names =
        renewal == Renewal::names && std::ranges::all_of(baseline.devices, [&](const KnownDevice& known) {
            return !known.required || is_given(known);
        });
    const auto has_lost_its_name = [&](const KnownDevice& known) {
        return renewal == Renewal::names && (known.optional || (known.required && has_all_names)) && is_given(known);
    };
    std::size_t unneeded = 0;
    for (const auto& known : baseline.devices)
        if (!contains(differences.known, &known) && !has_lost_its_name(known) && renewal != Renewal::hardware &&
            !is_resize(baseline.size, observation.size) && !(has_new_rules && known.has_rule) &&
            (known.is_needed() || unneeded++ < most_absent_unneeded)) {
            next.devices.push_back(known);
            differs = differs || known.required;
        }
    if (differs && renewal == Renewal::none)
        next.rules_hash = baseline.rules_hash;
    sort_by_card(next.devices);
    return next;
}

} // namespace rdmaname
