#include "naming/claims.h"

#include "model/text.h"
#include "naming/pairing.h"

#include <array>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

namespace rdmaname {

namespace {

using Field = NameTemplate::Field;
using Indexes = std::vector<std::size_t>;

bool counts(const Rule& rule) {
    return rule.name.uses(Field::n) || rule.name.keeps();
}

NameTemplate::Values values_of(const Rule& rule, const Card& card) {
    const auto position = std::find(rule.positions.begin(), rule.positions.end(), card.pci) - rule.positions.begin();
    return {.n = 0, .pos = rule.start + static_cast<unsigned>(position), .pf = {}, .vf = card.vf.value_or(0)};
}

class Claimer {
public:
    Claimer(State& state, const Matches& matches)
        : devices_{state.devices}, vacancies_{state.vacancies}, matches_{matches}, vacancy_of_(devices_.size()),
          spoken_for_(vacancies_.size()) {
        for (std::size_t d = 0; d < devices_.size(); d++) {
            Tracked& tracked = devices_[d];
            if (!tracked.settled)
                tracked.claim.reset();
            if (tracked.claim)
                enter(d);
            else if (!tracked.device.sub_device)
                open_.push_back(d);
        }
        for (auto& vacancy : vacancies_)
            vacancy.superseded_at.clear();
        std::stable_sort(vacancies_.begin(), vacancies_.end(), [](const Vacancy& a, const Vacancy& b) {
            return std::is_lt(pci_order(a.entry.card, b.entry.card));
        });
    }

    // A line with a typo matches nothing, so the lines cannot say whose a recorded card is.
    void restore_recorded() {
        for (const Kind kind : kinds) {
            Group group;
            std::copy_if(open_.begin(), open_.end(), std::back_inserter(group.devices),
                         [&](std::size_t d) { return card(d).kind == kind; });
            for (std::size_t v = 0; v < vacancies_.size(); v++)
                if (vacancies_[v].entry.card.kind == kind)
                    group.vacancies.push_back(v);
            keep_pairs(group, pair_by_identity(device_cards(group), vacancy_cards(group)));
        }
        for (const std::size_t d : open_)
            if (const auto v = vacancy_of_[d]) {
                devices_[d].claim = vacancies_[*v].entry.claim;
                enter(d);
            }
        std::erase_if(open_, [&](std::size_t d) { return devices_[d].claim.has_value(); });
    }

    Findings follow_lines() {
        if (open_.empty())
            return {};
        pair_counts();
        claim_fixed([&](std::size_t d) { return !matches_[d]->name.uses(Field::pf); });
        mark_superseded();
        reserve_names();
        // Parents first: {pf} is the name that they end up with.
        for (const Kind kind : kinds) {
            claim_fixed([&](std::size_t d) { return matches_[d]->name.uses(Field::pf) && card(d).kind == kind; });
            for (const bool paired : {true, false})
                for (const std::size_t d : open_)
                    if (matches_[d] && counts(*matches_[d]) && card(d).kind == kind &&
                        vacancy_of_[d].has_value() == paired)
                        claim_number(d);
        }
        return std::move(findings_);
    }

private:
    static constexpr std::array kinds{Kind::physical, Kind::vf, Kind::sf, Kind::software};

    struct Group {
        Indexes devices;
        Indexes vacancies;
    };

    struct Count {
        std::unordered_set<unsigned> used;
        unsigned next = 0;
    };

    const Card& card(std::size_t d) const { return devices_[d].device.card; }

    std::vector<const Card*> device_cards(const Group& group) const {
        std::vector<const Card*> cards;
        for (const std::size_t d : group.devices)
            cards.push_back(&card(d));
        return cards;
    }

    std::vector<const Card*> vacancy_cards(const Group& group) const {
        std::vector<const Card*> cards;
        for (const std::size_t v : group.vacancies)
            cards.push_back(&vacancies_[v].entry.card);
        return cards;
    }

    void keep_pairs(const Group& group, const Pairs& pairs) {
        for (std::size_t i = 0; i < pairs.size(); i++)
            if (const auto position = pairs[i]) {
                vacancy_of_[group.devices[i]] = group.vacancies[*position];
                spoken_for_[group.vacancies[*position]] = true;
            }
    }

    void pair_counts() {
        std::map<std::tuple<std::string_view, Kind, bool>, Group> groups;
        for (const std::size_t d : open_)
            if (const Rule* rule = matches_[d]; rule && counts(*rule))
                groups[{rule->name.pattern(), card(d).kind, rule->requires_card(card(d))}].devices.push_back(d);
        for (std::size_t v = 0; v < vacancies_.size(); v++)
            if (const Entry& entry = vacancies_[v].entry; entry.claim.number && !spoken_for_[v])
                groups[{entry.claim.pattern, entry.card.kind, entry.claim.required}].vacancies.push_back(v);

        for (const auto& [key, group] : groups) {
            if (std::get<bool>(key))
                keep_pairs(group, pair_required(device_cards(group), vacancy_cards(group)));
            else
                keep_pairs(group, pair_optional(device_cards(group), vacancy_cards(group), by_number(group.vacancies)));
        }
    }

    Indexes by_number(const Indexes& vacancies) const {
        const auto number = [&](std::size_t i) { return vacancies_[vacancies[i]].entry.claim.number; };
        Indexes order(vacancies.size());
        std::iota(order.begin(), order.end(), 0);
        std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return number(a) < number(b); });
        return order;
    }

    // A card that now follows another line has not gone missing, and no longer needs its old name.
    void mark_superseded() {
        for (std::size_t v = 0; v < vacancies_.size(); v++) {
            const Entry& entry = vacancies_[v].entry;
            for (std::size_t i = 0; i < open_.size() && !spoken_for_[v]; i++) {
                const Card& now = card(open_[i]);
                const bool guid_tells = entry.claim.required && now.guid.known() && entry.card.guid.known();
                const bool same = same_guid(now, entry.card) ||
                                  (!guid_tells && same_address(now, entry.card) && now.pci_id == entry.card.pci_id);
                if (same && !vacancy_of_[open_[i]])
                    vacancies_[v].superseded_at = now.place();
            }
        }
    }

    void reserve_names() {
        for (const auto& vacancy : vacancies_) {
            const Claim& claim = vacancy.entry.claim;
            if (!vacancy.superseded_at.empty())
                continue;
            if (claim.number)
                counts_[claim.pattern].used.insert(*claim.number);
            if (!claim.keeps())
                reserved_.insert(claim.name);
        }
        for (std::size_t d = 0; d < devices_.size(); d++) {
            const auto& claim = devices_[d].claim;
            const bool ours = claim ? !claim->keeps() : matches_[d] && !matches_[d]->name.keeps();
            if (!ours)
                reserved_.insert(devices_[d].device.name);
        }
    }

    template <typename Filter>
    void claim_fixed(Filter wanted) {
        std::vector<std::pair<std::size_t, std::string>> requests;
        for (const std::size_t d : open_)
            if (matches_[d] && !counts(*matches_[d]) && wanted(d))
                if (const auto values = values_for(d))
                    requests.emplace_back(d, matches_[d]->name.render(*values));
        // Of two devices that fit one name, its holder keeps it.
        std::stable_partition(requests.begin(), requests.end(), [&](const auto& request) {
            return devices_[request.first].device.name == request.second;
        });

        for (const auto& [d, name] : requests) {
            if (const auto owner = owners_.find(name); owner != owners_.end()) {
                refuse(d, "conflict", name + " fits both " + card(owner->second).place() + " and " + card(d).place(),
                       "Add a condition that tells them apart, or put {n} in the name.");
            } else if (claim(d, name, std::nullopt)) {
                take_vacancy_of_name(d);
            }
        }
    }

    void take_vacancy_of_name(std::size_t d) {
        for (std::size_t v = 0; v < vacancies_.size(); v++)
            if (same_slot(vacancies_[v].entry.claim, *devices_[d].claim)) {
                vacancy_of_[d] = v;
                spoken_for_[v] = true;
                vacancies_[v].superseded_at.clear();
            }
    }

    void claim_number(std::size_t d) {
        const Rule& rule = *matches_[d];
        auto values = values_for(d);
        if (!values)
            return;
        const auto name_for = [&](unsigned number) {
            values->n = number;
            return rule.name.keeps() ? devices_[d].device.name : rule.name.render(*values);
        };

        if (const auto v = vacancy_of_[d]) {
            const unsigned number = vacancies_[*v].entry.claim.number.value_or(0);
            if (const auto name = name_for(number); rule.name.keeps() || !owners_.contains(name)) {
                claim(d, name, number);
                return;
            }
        }
        Count& count = counts_[rule.name.pattern()];
        for (count.next = std::max(count.next, rule.start);; count.next++) {
            if (count.used.contains(count.next))
                continue;
            const auto name = name_for(count.next);
            if (rule.name.keeps() || (!owners_.contains(name) && !reserved_.contains(name))) {
                claim(d, name, count.next);
                return;
            }
        }
    }

    std::optional<NameTemplate::Values> values_for(std::size_t d) {
        const Rule& rule = *matches_[d];
        auto values = values_of(rule, card(d));
        if (rule.name.uses(Field::vf) && !card(d).vf) {
            refuse(d, "unnamed", card(d).place() + " is no VF, and its name has {vf}", "Add kind=vf to the line.");
            return std::nullopt;
        }
        if (!rule.name.uses(Field::pf))
            return values;

        const auto function = card(d).parent();
        const auto parent = std::find_if(devices_.begin(), devices_.end(), [&](const Tracked& t) {
            return function && t.device.card.pci == function && t.device.card.kind != Kind::sf && !t.device.sub_device;
        });
        if (parent == devices_.end()) {
            refuse(d, "unnamed", card(d).place() + " has no parent with an RDMA device, and its name has {pf}",
                   function ? "Load the driver of " + function->str() + "." : "Add kind=vf or kind=sf to the line.");
            return std::nullopt;
        }
        values.pf = parent->claim && !parent->claim->keeps() ? parent->claim->name : parent->device.name;
        return values;
    }

    bool claim(std::size_t d, const std::string& name, std::optional<unsigned> number) {
        const Rule& rule = *matches_[d];
        if (const auto problem = DeviceName::problem(name); problem && !rule.name.keeps()) {
            refuse(d, "unnamed", "the name " + quote(name) + " for " + card(d).place() + " " + *problem,
                   "Choose another name on that line.");
            return false;
        }
        devices_[d].claim = {name, rule.name.pattern(), number, rule.start, rule.requires_card(card(d)), rule.origin};
        enter(d);
        return true;
    }

    void enter(std::size_t d) {
        const Claim& claim = *devices_[d].claim;
        if (!claim.keeps())
            owners_.emplace(claim.name, d);
        if (claim.number)
            counts_[claim.pattern].used.insert(*claim.number);
    }

    void refuse(std::size_t d, const char* code, const std::string& cause, const std::string& hint) {
        const std::string& name = devices_[d].device.name;
        findings_.push_back({code, matches_[d]->requires_card(card(d)) ? Severity::error : Severity::warning, name,
                             matches_[d]->origin + ": " + cause + "; " + printable(name) + " is not renamed", hint});
        reserved_.insert(name);
    }

    std::vector<Tracked>& devices_;
    std::vector<Vacancy>& vacancies_;
    const Matches& matches_;

    Indexes open_; // the devices that need a claim, in PCI order
    std::vector<std::optional<std::size_t>> vacancy_of_;
    std::vector<bool> spoken_for_;
    std::unordered_map<std::string, std::size_t> owners_; // claimed names
    std::unordered_set<std::string> reserved_;            // vacant names, and those of devices that we leave alone
    std::map<std::string, Count> counts_;
    Findings findings_;
};

} // namespace

Matches match_devices(const State& state, const Rules& rules, const Dmi& dmi) {
    Matches matches;
    matches.reserve(state.devices.size());
    for (const auto& tracked : state.devices)
        matches.push_back(tracked.device.sub_device ? nullptr : rules.match(tracked.device.card, dmi));
    return matches;
}

std::optional<std::string> fixed_name(const Rule& rule, const Card& card) {
    if (counts(rule) || rule.name.uses(Field::pf))
        return std::nullopt;
    return rule.name.render(values_of(rule, card));
}

Findings make_claims(State& state, const Matches& matches, bool rules_broken) {
    Claimer claimer{state, matches};
    if (rules_broken)
        claimer.restore_recorded();
    return claimer.follow_lines();
}

} // namespace rdmaname
