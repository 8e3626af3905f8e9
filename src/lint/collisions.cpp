#include "lint/lint.h"
#include "lint/value_set.h"

#include <unordered_map>

namespace rdmaname {

namespace {

using Field = NameTemplate::Field;

// One fixed name that a line gives.
struct Gift {
    const Rule* rule = nullptr;
    std::string device; // "pci=0000:3b:00.0", if the line says which
};

// The condition that lists the line's devices one by one.
const Condition* roll_of(const Rule& rule) {
    for (const auto& set : value_sets(rule))
        if (set.enumerates() && (set.condition().key() == "pci" || set.condition().key() == "guid"))
            return &set.condition();
    return nullptr;
}

std::vector<std::pair<std::string, Gift>> gifts_of(const Rule& rule) {
    std::vector<std::pair<std::string, Gift>> gifts;
    if (rule.name.keeps() || rule.name.uses(Field::n) || rule.name.uses(Field::pf) || rule.name.uses(Field::vf))
        return gifts;
    for (const auto& address : rule.positions)
        gifts.push_back({rule.name.render({.pos = rule.start + static_cast<unsigned>(gifts.size()), .pf = ""}),
                         {&rule, "pci=" + address.str()}});
    if (!gifts.empty())
        return gifts;

    const Condition* roll = roll_of(rule);
    if (!roll)
        return {{rule.name.pattern(), {&rule, ""}}};
    for (const auto& value : roll->globs())
        gifts.push_back({rule.name.pattern(), {&rule, roll->key() + "=" + value}});
    return gifts;
}

// Lines for different types of machine may well give the same names.
class Machines {
public:
    bool never_the_same(const Rule& a, const Rule& b) {
        for (const auto& one : of(a))
            for (const auto& other : of(b))
                if (one.condition().key() == other.condition().key() && one.excludes(other))
                    return true;
        return false;
    }

    bool any(const Rule& rule) { return of(rule).empty(); }

private:
    const std::vector<ValueSet>& of(const Rule& rule) {
        const auto [entry, fresh] = sets_.try_emplace(&rule);
        if (fresh) {
            entry->second = value_sets(rule);
            std::erase_if(entry->second, [](const ValueSet& set) { return set.condition().dmi_field().empty(); });
        }
        return entry->second;
    }

    std::map<const Rule*, std::vector<ValueSet>> sets_;
};

Finding collision(const std::string& name, const Gift& first, const Gift& second, bool certain) {
    const auto where = [](const Gift& gift) {
        return gift.rule->origin + (gift.device.empty() ? "" : " (" + gift.device + ")");
    };
    return {"collision", certain ? Severity::error : Severity::warning, name,
            where(second) + " gives the name " + name + ", and so does " + where(first),
            "Only one device can have it. Use {n} or {pos}, or tell the machine types apart with dmi. conditions."};
}

} // namespace

Findings find_collisions(const Rules& rules, const Audience& reported) {
    constexpr std::size_t most_compared = 16;
    Findings findings;
    Machines machines;
    std::unordered_map<std::string, std::vector<Gift>> given;
    for (const auto& rule : rules.lines) {
        if (!reported(rule))
            continue;
        for (const auto& item : gifts_of(rule)) {
            const Gift& gift = item.second;
            auto& earlier = given[item.first];
            const auto rival = std::find_if(earlier.begin(), earlier.end(), [&](const Gift& other) {
                return (gift.device.empty() || gift.device != other.device) &&
                       !machines.never_the_same(rule, *other.rule);
            });
            if (rival != earlier.end()) {
                // An address and a GUID may be those of one card.
                const bool two_devices = !gift.device.empty() && rival->device.starts_with(gift.device.front());
                findings.push_back(collision(
                    item.first, *rival, gift,
                    two_devices && (rival->rule == &rule || (machines.any(rule) && machines.any(*rival->rule)))));
                break;
            }
            if (earlier.size() < most_compared)
                earlier.push_back(gift);
        }
    }
    return findings;
}

} // namespace rdmaname
