#include "lint/lint.h"

#include "lint/value_set.h"
#include "model/driver_table.h"
#include "model/text.h"
#include "verdict/names.h"

#include <unordered_map>

namespace rdmaname {
namespace {

using Source = Placeholder::Source;

// To keep the time linear, a rule is compared with at most this many earlier rules that no literal value tells it from.
constexpr std::size_t most_compared = 250;

struct Reason {
    std::string cause;
    std::string hint;
};

bool is_software_only(const ValueSets& sets) {
    return rules_out(sets, "kind", "physical") && rules_out(sets, "kind", "vf") && rules_out(sets, "kind", "sf");
}

std::optional<Reason> against_condition(const ValueSet& set, const ValueSets& sets) {
    const Condition& condition = set.condition();
    const std::string text = quote(condition.str());
    if (condition.negated() && contains(condition.globs(), "*"))
        return Reason{text + " excludes every device", "Remove the condition, or the rule."};
    for (const auto& other : sets)
        if (&other != &set && other.condition().key() == condition.key() && set.excludes(other))
            return Reason{text + " and " + quote(other.condition().str()) + " cannot both hold",
                          "All conditions of a rule must hold; list alternatives with commas."};
    if (!set.enumerates())
        return std::nullopt;

    const auto& values = condition.globs();
    if (condition.key() == "driver" && std::ranges::all_of(values, [](const auto& v) { return v.ends_with("_ib"); }))
        return Reason{text + " names an RDMA module", "The driver is that of the PCI function, such as mlx5_core."};
    if (is_software_only(sets) && !contains(values, "") &&
        contains(std::vector<std::string>{"pci", "pci_id", "driver", "board_id"}, condition.key()))
        return Reason{"a software device has no " + condition.key(), "Match it by guid or link."};
    return std::nullopt;
}

std::optional<Reason> against_rule(const Rule& rule) {
    const auto sets = value_sets(rule);
    for (const auto& set : sets)
        if (auto reason = against_condition(set, sets))
            return reason;
    if (rule.name.uses(Source::parent) && rules_out(sets, "kind", "vf") && rules_out(sets, "kind", "sf"))
        return Reason{"its name needs a parent function, and its kind rules that out", "Use kind=vf."};
    if (rule.follows_gpus() && (rules_out(sets, "kind", "physical") || rules_out(sets, "internal", "no")))
        return Reason{"{gpu} is only for physical devices that are not internal",
                      "Name a VF after its parent: {pf}v{vf}."};
    for (const Placeholder* placeholder : rule.name.card_placeholders())
        if (const std::string kind{to_string(placeholder->kind)}; rules_out(sets, "kind", kind))
            return Reason{"its name has " + std::string{placeholder->name} + ", and its kind rules that out",
                          "Use kind=" + kind + "."};
    return std::nullopt;
}

std::optional<Finding> find_contradiction(const Rule& rule) {
    if (const auto reason = against_rule(rule))
        return Finding{Code::never_matches, Severity::warning, "",
                       rule.id.str() + " can name no device: " + reason->cause, reason->hint};
    if (!rule.positions.empty() && !rule.expect.empty() && rule.expect.back() > rule.positions.size())
        return Finding{Code::never_matches, Severity::warning, "",
                       fmt::format("{} expects {} and has names for {}", rule.id.str(),
                                   count_of(rule.expect.back(), "device"), rule.positions.size()),
                       "Lower expect, or add the missing addresses."};
    return std::nullopt;
}

// Returns the longest name that the rule is known to give. {pf} counts as a name of the usual length.
std::string sample_name(const Rule& rule) {
    const unsigned expected = rule.expect.empty() ? 1 : rule.expect.back();
    const unsigned last = rule.start + std::max(expected, static_cast<unsigned>(rule.positions.size())) - 1;
    return rule.name.render({.n = last, .pos = last, .pf = "mlx5_ib0", .gpu = {0, rule.per_gpu - 1}});
}

bool other_vendor(const ValueSet& set) {
    const auto& ids = set.condition().globs();
    return set.condition().key() == "pci_id" && !set.condition().negated() &&
           std::ranges::none_of(ids,
                                [](const auto& id) { return id.starts_with("15b3") || has_wildcard(id.substr(0, 4)); });
}

bool may_be_mlx5(const ValueSets& sets) {
    return !is_software_only(sets) && !rules_out(sets, "driver", "mlx5_core") &&
           std::ranges::none_of(sets, other_vendor);
}

bool is_for_broadcom(const Condition& condition) {
    return !condition.negated() && std::ranges::all_of(condition.globs(), [&](const std::string& glob) {
        return condition.key() == "driver" ? glob.starts_with("bnxt")
                                           : condition.key() == "pci_id" && glob.starts_with("14e4");
    });
}

std::string index_key(const Condition& condition, const std::string& glob) {
    constexpr std::size_t longest = 64;
    return condition.key() + "=" + glob.substr(0, std::min(glob.find_first_of("*?[\\"), longest));
}

// Finds an earlier rule whose conditions follow from those of a later rule, without trying every rule. A condition
// follows from another only if one of its globs begins as the other's first glob does. So each rule is indexed by the
// literal prefixes of one of its conditions.
class RuleIndex {
public:
    // Rules must be added in their order.
    void add(const Rule& rule) {
        // The condition that the fewest rules share narrows the search most.
        std::set<std::string> keys{""};
        std::size_t fewest = SIZE_MAX;
        for (const auto& condition : rule.conditions) {
            if (condition.negated() || condition.globs().front() == "*")
                continue;
            std::set<std::string> own;
            std::size_t sharing = 0;
            for (const auto& glob : condition.globs())
                if (const auto found = rules_.find(*own.insert(index_key(condition, glob)).first);
                    found != rules_.end())
                    sharing = std::max(sharing, found->second.size());
            if (sharing < fewest) {
                fewest = sharing;
                keys = std::move(own);
            }
        }
        for (const auto& key : keys) {
            if (auto& filed = rules_[key]; filed.size() < most_compared)
                filed.push_back(&rule);
            lengths_.insert(key.size());
        }
    }

    // Returns the first rule that passes the test, of those whose conditions may follow from `later`, or null.
    const Rule* find_first(const Rule& later, const auto& test) const {
        const Rule* first = nullptr;
        const auto search = [&](const std::string& key) {
            const auto found = rules_.find(key);
            if (found == rules_.end())
                return;
            for (const Rule* rule : found->second) {
                if (first && rule >= first)
                    break;
                first = test(*rule) ? rule : first;
            }
        };
        search("");
        for (const auto& condition : later.conditions) {
            const std::string whole = condition.key() + "=" + condition.globs().front();
            for (auto length = lengths_.upper_bound(condition.key().size());
                 !condition.negated() && length != lengths_.end() && *length <= whole.size(); ++length)
                search(whole.substr(0, *length));
        }
        return first;
    }

private:
    std::unordered_map<std::string, std::vector<const Rule*>> rules_; // by "key=prefix"; the others under ""
    std::set<std::size_t> lengths_{0};                                // of those keys
};

bool matches_all(const ValueSet& set) {
    return !set.condition().negated() && set.condition().globs().front() == "*";
}

bool shadows(const ValueSets& earlier, const ValueSets& later) {
    return !earlier.empty() && std::ranges::all_of(earlier, [&](const ValueSet& needed) {
        return matches_all(needed) || std::ranges::any_of(later, [&](const ValueSet& given) {
                   return given.condition().key() == needed.condition().key() && needed.follows_from(given);
               });
    });
}

// A rule that starts a count, with its conditions on the machine. Rules for other machines may well start differently.
struct Leader {
    const Rule* rule;
    std::set<std::string> machine;
};

// Each leader is indexed by one of its machine conditions, or by "" if it has none.
using Leaders = std::map<std::string, std::vector<Leader>>;

// Returns the first rule that applies on every machine on which `later` does.
const Rule* leader_of(const Leader& later, Leaders& leaders) {
    const Rule* first = nullptr;
    const auto search = [&](const std::string& key) {
        const auto& filed = leaders[key];
        for (std::size_t l = 0; l < std::min(filed.size(), most_compared); l++)
            if ((!first || filed[l].rule < first) && std::ranges::includes(later.machine, filed[l].machine))
                first = filed[l].rule;
    };
    search("");
    std::ranges::for_each(later.machine, search);
    return first;
}

// Finds rules of one file that share a count and disagree on where it starts.
Findings find_other_starts(const Rules& rules) {
    Findings findings;
    std::map<std::pair<std::string, std::string>, Leaders> counts;
    for (const auto& rule : rules.list) {
        if (!rule.name.uses(Source::count))
            continue;
        Leader own{&rule, {}};
        for (const auto& condition : rule.conditions)
            if (condition.is_about_machine())
                own.machine.insert(condition.canonical());
        Leaders& leaders = counts[{rule.id.file, rule.name.pattern()}];
        const Rule* first = leader_of(own, leaders);
        if (!first) {
            const auto rarest =
                std::ranges::min_element(own.machine, {}, [&](const auto& c) { return leaders[c].size(); });
            leaders[rarest == own.machine.end() ? "" : *rarest].push_back(own);
        } else if (first->start != rule.start && !rule.shipped) {
            findings.push_back(
                {Code::other_start, Severity::warning, "",
                 fmt::format("{}: {} starts at {} here, but {} comes first and starts it at {}", rule.id.str(),
                             quote(rule.name.pattern()), rule.start, first->id.str(), first->start),
                 "Rules with one name share their numbers: give them the same start."});
        }
    }
    return findings;
}

// One fixed name that a rule gives.
struct GivenName {
    const Rule* rule = nullptr;
    std::string device; // "pci=0000:3b:00.0", if the rule says which
};

// The condition that lists the rule's devices one by one.
const Condition* device_list_of(const Rule& rule) {
    for (const auto& set : value_sets(rule))
        if (set.enumerates() && (set.condition().key() == "pci" || set.condition().key() == "guid"))
            return &set.condition();
    return nullptr;
}

std::vector<std::pair<std::string, GivenName>> names_given_by(const Rule& rule) {
    std::vector<std::pair<std::string, GivenName>> given_names;
    if (rule.name.keeps() || rule.name.uses(Source::count) || rule.name.uses(Source::parent) ||
        rule.name.uses(Source::card) || rule.follows_gpus())
        return given_names;
    for (const auto& address : rule.positions)
        given_names.push_back(
            {rule.name.render({.pos = rule.start + static_cast<unsigned>(given_names.size()), .pf = ""}),
             {&rule, "pci=" + address.str()}});
    if (!given_names.empty())
        return given_names;

    const Condition* device_list = device_list_of(rule);
    if (!device_list)
        return {{rule.name.pattern(), {&rule, ""}}};
    for (const auto& value : device_list->globs())
        given_names.push_back({rule.name.pattern(), {&rule, device_list->key() + "=" + value}});
    return given_names;
}

// Caches each rule's conditions on the machine. Rules for different types of machine may well give the same names.
class MachineConditions {
public:
    bool are_disjoint(const Rule& a, const Rule& b) {
        for (const auto& one : of(a))
            for (const auto& other : of(b))
                if (one.condition().key() == other.condition().key() && one.excludes(other))
                    return true;
        return false;
    }

    bool is_for_any_machine(const Rule& rule) { return of(rule).empty(); }

    const ValueSets& of(const Rule& rule) {
        const auto [entry, fresh] = sets_.try_emplace(&rule);
        if (fresh) {
            entry->second = value_sets(rule);
            std::erase_if(entry->second, [](const ValueSet& set) { return !set.condition().is_about_machine(); });
        }
        return entry->second;
    }

private:
    std::map<const Rule*, ValueSets> sets_;
};

// The rules that give one name. An image may have thousands, each for another machine, so they are indexed by one
// condition that lists their machines.
class RulesByMachine {
public:
    void add(const GivenName& given_name, const ValueSets& machines) {
        const Condition* rarest = nullptr;
        const auto sharing = [&](const Condition& c) { return by_machine_[c.key()][c.globs().front()].size(); };
        for (const auto& set : machines)
            if (set.enumerates() && (!rarest || sharing(set.condition()) < sharing(*rarest)))
                rarest = &set.condition();
        for (const auto& value : rarest ? rarest->globs() : std::vector<std::string>{""})
            by_machine_[rarest ? rarest->key() : ""][value].push_back(given_name);
    }

    // Returns the first entry that passes the test, of those that may apply to these machines.
    const GivenName* find_first(const ValueSets& machines, const auto& test) const {
        const GivenName* first = nullptr;
        std::size_t compared = 0;
        const auto search = [&](const std::vector<GivenName>& list) {
            for (auto other = list.begin(); other != list.end() && compared++ < most_compared; ++other)
                if ((!first || other->rule < first->rule) && test(*other))
                    first = &*other;
        };
        for (const auto& filed : by_machine_) {
            const auto own = std::ranges::find_if(machines, [&](const ValueSet& set) {
                return set.enumerates() && set.condition().key() == filed.first;
            });
            if (own == machines.end())
                for (auto item = filed.second.begin(); item != filed.second.end() && compared < most_compared; ++item)
                    search(item->second);
            else
                for (const auto& value : own->condition().globs())
                    if (const auto found = filed.second.find(value); found != filed.second.end())
                        search(found->second);
        }
        return first;
    }

private:
    std::map<std::string, std::map<std::string, std::vector<GivenName>>> by_machine_; // by key and value
};

Finding collision(const std::string& name, const GivenName& first, const GivenName& second, bool certain) {
    const auto where = [](const GivenName& given_name) {
        return given_name.rule->id.str() + (given_name.device.empty() ? "" : " (" + given_name.device + ")");
    };
    return {Code::collision, error_if(certain), name,
            where(second) + " gives the name " + name + ", and so does " + where(first),
            "Only one device can have it. Use {n} or {pos}, or tell the machine types apart with dmi. conditions."};
}

} // namespace

Findings find_troublesome_names(const Rule& rule) {
    if (rule.name.keeps())
        return {};
    Findings findings;
    const std::string name = sample_name(rule);
    const auto sets = value_sets(rule);
    const auto warn = [&](Code code, const std::string& trouble, const std::string& hint) {
        findings.push_back({code, Severity::warning, "", rule.id.str() + ": " + name + " " + trouble, hint});
    };

    if (name.size() > 15)
        warn(Code::name_too_long,
             fmt::format("has {} bytes: UCX skips a device whose name has more than 15{}", name.size(),
                         (name.size() > 19 ? ", and libibumad (ibstat, opensm) one with more than 19" : "")),
             "Choose a shorter name.");
    // A rule that ties a name of the usual kind to an address, as `init --keep-names` does, only makes it hold.
    if (device_list_of(rule) && !rule.is_count() && !rule.follows_gpus() &&
        (DeviceName::is_kernel_name(name) || is_named_by_rdma_core(name)))
        return findings;
    if (DeviceName::is_kernel_name(name))
        warn(Code::kernel_name, "is a name that the kernel hands out, so another adapter may get it first",
             "Choose one of another shape, such as mlx5_ib0.");
    if (may_be_mlx5(sets) && !name.starts_with("mlx5_") && !name.starts_with("mlx4_"))
        warn(Code::name_prefix,
             std::string{"does not start with mlx5_: on a ConnectX adapter mstflint refuses it"} +
                 (name.find("mlx5") == std::string::npos ? ", and NVSHMEM skips it" : ""),
             "Start the name with mlx5_, or say with driver= that the adapters are of another make.");
    if (std::ranges::any_of(rule.conditions, is_for_broadcom) && !has_text(name, "bnxt_re") && !has_text(name, "mlx"))
        warn(Code::name_prefix, "does not contain bnxt_re, so libfabric offers no GPU memory on a Broadcom adapter",
             "Start the name with bnxt_re_.");
    for (const auto& condition : rule.conditions)
        for (const auto& driver : condition.globs())
            if (condition.key() == "driver" && !condition.negated() && !needs_kernel_name(driver).empty())
                warn(Code::name_prefix, fmt::format("is for {}", needs_kernel_name(driver)), "Use 'keep' for it.");
    return findings;
}

Findings find_shadowed(const Rules& rules) {
    Findings findings;
    std::vector<ValueSets> sets_by_rule;
    RuleIndex earlier;
    for (const auto& rule : rules.list) {
        const ValueSets& sets = sets_by_rule.emplace_back(value_sets(rule));
        const Rule* winner = earlier.find_first(
            rule, [&](const Rule& other) { return shadows(sets_by_rule.begin()[&other - rules.list.data()], sets); });
        if (winner && !rule.shipped)
            findings.push_back(
                {Code::shadowed, Severity::warning, "",
                 rule.id.str() + " never decides: " + winner->id.str() + " matches all its devices first",
                 "Put the narrower rule first; files are read in the order of their names."});
        // A {gpu} rule passes on the cards that it does not pair.
        if (!rule.follows_gpus())
            earlier.add(rule);
    }
    return findings;
}

Findings find_collisions(const Rules& rules) {
    Findings findings;
    MachineConditions machines;
    std::unordered_map<std::string, RulesByMachine> given;
    for (const auto& rule : rules.list) {
        if (rule.shipped)
            continue;
        for (const auto& item : names_given_by(rule)) {
            const GivenName& given_name = item.second;
            auto& earlier = given[item.first];
            const GivenName* conflicting = earlier.find_first(machines.of(rule), [&](const GivenName& other) {
                return (given_name.device.empty() || given_name.device != other.device) &&
                       !machines.are_disjoint(rule, *other.rule);
            });
            if (conflicting) {
                // An address and a GUID may be those of one card.
                const bool two_devices =
                    !given_name.device.empty() && conflicting->device.starts_with(given_name.device.front());
                findings.push_back(collision(
                    item.first, *conflicting, given_name,
                    two_devices && (conflicting->rule == &rule || (machines.is_for_any_machine(rule) &&
                                                                   machines.is_for_any_machine(*conflicting->rule)))));
                break;
            }
            earlier.add(given_name, machines.of(rule));
        }
    }
    return findings;
}

Findings lint_rules(const Rules& rules) {
    Findings findings = rules.errors;
    append(findings, find_collisions(rules));
    append(findings, find_shadowed(rules));
    append(findings, find_other_starts(rules));
    for (const auto& rule : rules.list) {
        if (rule.shipped)
            continue;
        if (const auto contradiction = find_contradiction(rule))
            findings.push_back(*contradiction);
        append(findings, find_troublesome_names(rule));
    }
    return findings;
}

} // namespace rdmaname
