#include "admin/mistakes.h"

#include "model/text.h"
#include "verdict/missing.h"
#include "verdict/names.h"

namespace rdmaname {
namespace {

// Returns the position at which the two texts first differ.
std::size_t common_start(std::string_view a, std::string_view b) {
    return static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

// A typo is one character that is dropped, added, swapped with its neighbour, or replaced.
bool differ_by_one_typo(std::string_view a, std::string_view b) {
    const std::size_t same = common_start(a, b);
    a.remove_prefix(same);
    b.remove_prefix(same);
    if (a.size() != b.size())
        return a.size() > b.size() ? a.substr(1) == b : a == b.substr(1);
    return !a.empty() && (a.substr(1) == b.substr(1) || (a[0] == b[1] && a[1] == b[0] && a.substr(2) == b.substr(2)));
}

bool is_another_number(const Condition& condition, char typed, char real) {
    const auto is_hex = [](char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); };
    if (condition.key() == "pci" || condition.key() == "pci_id" || condition.key() == "guid")
        return is_hex(typed) && is_hex(real);
    if (condition.is_about_machine() && real >= 'A' && real <= 'Z')
        return is_letter(typed);
    return is_digit(typed) && is_digit(real);
}

bool is_typo_of(const Condition& condition, std::string_view typed, std::string_view real) {
    const std::string folded = lower(real);
    const std::size_t at = common_start(typed, folded);
    if (!differ_by_one_typo(typed, folded))
        return false;
    const bool is_mistaken = typed.size() == folded.size() && typed.substr(at + 1) == folded.substr(at + 1);
    return !is_mistaken || !is_another_number(condition, typed[at], real[at]);
}

// Whether one typo keeps a value of the condition from matching the fact. A digit in place of a digit is no typo, since
// that is how the next model or address is spelt. The same goes for the letters of an address or a model number.
bool misses_by_one_typo(const Condition& condition, const std::string& glob, const std::string& fact) {
    // Most short values are one typo away from another valid value, as NUMA node 1 is from 10.
    constexpr std::size_t shortest = 3;
    const std::string_view core = trim(glob, "*");
    if (condition.negated() || condition.key() == "numa" || condition.key() == "cpus" || has_wildcard(core) ||
        core.size() < shortest)
        return false;
    const bool open_start = glob.starts_with('*');
    const bool open_end = glob.ends_with('*');
    for (std::size_t start = 0; start < (open_start ? fact.size() : 1); start++)
        for (const std::size_t size : {core.size() - 1, core.size(), core.size() + 1}) {
            const auto part = std::string_view{fact}.substr(start, open_end ? size : fact.size());
            // Beside a star, another character only makes another family of values.
            const std::string folded = lower(part);
            if ((!open_start || folded.starts_with(core.front())) && (!open_end || folded.ends_with(core.back())) &&
                is_typo_of(condition, core, part))
                return true;
        }
    return false;
}

class MistakeSearch {
public:
    MistakeSearch(const Plan& plan, const State& before, const Rules& active, const Rules& rules,
                  const Machine& machine)
        : devices_{plan.state.present()}, rules_{rules}, machine_{machine} {
        for (const Slot* slot : devices_) {
            if (slot->rule)
                devices_of_[slot->rule].push_back(slot);
            if (const Slot* old = before.find(slot->device.index); old && old->assignment)
                named_before_[{old->assignment->rule.file, old->assignment->pattern}].push_back(slot);
        }
        for (const auto& rule : active.list)
            unedited_.insert(rule.str());
    }

    Findings findings() && {
        for (const auto& [old, devices] : named_before_)
            compare_with_rules_in_force(old, devices);
        for (const auto& rule : rules_.list)
            if (!rule.shipped) {
                find_near_miss(rule);
                find_place_in_order(rule);
                find_count_for_positions(rule);
            }
        return std::move(findings_);
    }

private:
    using Devices = std::vector<const Slot*>;
    // Rules move within a file, so an active rule is identified by its file and its name pattern.
    using ActiveRuleKey = std::pair<std::string, std::string>;

    // One warning for each rule is enough.
    void warn(const Rule& rule, Code code, const std::string& message, const std::string& hint) {
        if (reported_.insert(&rule).second)
            findings_.push_back({code, Severity::warning, "", message, hint});
    }

    void compare_with_rules_in_force(const ActiveRuleKey& old, const Devices& devices) {
        const std::string& pattern = old.second;
        const Card& card = devices.front()->device.card;
        std::vector<const Rule*> versions;
        for (const auto& rule : rules_.list)
            // An unedited rule that does not match is meant for another machine.
            if (rule.name.pattern() == pattern && rule.id.file == old.first &&
                (devices_of_.contains(&rule) || !rule.mismatch(card, machine_) || !unedited_.contains(rule.str())))
                versions.push_back(&rule);
        // If the device still meets the conditions, an earlier rule has taken it, which is what earlier rules are for.
        const auto is_in_use = [&](const Rule* r) { return devices_of_.contains(r) || !r->mismatch(card, machine_); };
        if (!versions.empty() && std::ranges::none_of(versions, is_in_use)) {
            const Rule& rule = *versions.front();
            warn(rule, Code::names_none,
                 pattern + " named " + count_of(devices.size(), "device") + " and now names none: " + rule.id.str() +
                     " " + rule.explain_mismatch(card, machine_),
                 rule.shipped ? advice_to_add_rule(rule, card, machine_)
                              : "If that is a typing mistake, correct it and run 'rdmaname apply'.");
            return;
        }
        if (pattern != NameTemplate::keep)
            find_lost_names(devices, versions);
        if (const Rule* rule = devices.front()->rule; rule && !rule->shipped && versions.empty())
            find_typo_in_name(*rule, pattern);
    }

    void find_lost_names(const Devices& devices, const std::vector<const Rule*>& versions) {
        const Devices lost = filtered(devices, [](const Slot* slot) { return !slot->rule; });
        if (lost.empty())
            return;
        const auto names = mapped(lost, [](const Slot* slot) { return printable(slot->device.name); });
        const Card& card = lost.front()->device.card;
        const bool has_cause = !versions.empty() && versions.front()->mismatch(card, machine_);
        findings_.push_back({Code::loses_name, Severity::warning, lost.front()->device.name,
                             "no rule matches " + list_in_words(names) + " any more" +
                                 (has_cause ? ": " + versions.front()->id.str() + " " +
                                                  versions.front()->explain_mismatch(card, machine_)
                                            : ""),
                             "A device with no rule keeps its name only until the next boot."});
    }

    // Changing the final number is how fixed names are moved, and a short name is one typo away from many others. So
    // neither is reported.
    void find_typo_in_name(const Rule& rule, const std::string& old) {
        constexpr std::size_t shortest = 6;
        const std::string& pattern = rule.name.pattern();
        const bool is_moved =
            !old.empty() && is_digit(old.back()) && split_number(pattern).first == split_number(old).first;
        if (old.size() >= shortest && differ_by_one_typo(pattern, old) && !is_moved)
            warn(rule, Code::near_miss,
                 rule.id.str() + " renames " + old + " to " + pattern + ", which differs from it by one character",
                 "If the new name is meant, there is nothing to do.");
    }

    const Condition* only_mismatch(const Rule& rule, const Card& card) const {
        const Condition* first = rule.mismatch(card, machine_);
        const auto holds = [&](const Condition& c) { return &c == first || c.holds(card, machine_); };
        return std::ranges::all_of(rule.conditions, holds) ? first : nullptr;
    }

    void find_near_miss(const Rule& rule) {
        for (const Slot* slot : devices_) {
            const Card& card = slot->device.card;
            const bool is_free = !slot->device.sub_device && (!slot->rule || slot->rule->shipped);
            const Condition* condition = is_free ? only_mismatch(rule, card) : nullptr;
            if (!condition)
                continue;
            const std::string fact = condition->fact(card, machine_);
            // A comma that is typed in place of a character splits one value in two.
            std::vector<std::string> globs = condition->values();
            globs.push_back(join(globs, ","));
            for (const auto& glob : globs)
                if (misses_by_one_typo(*condition, lower(glob), fact) && !is_of_any_device(*condition, lower(glob)))
                    return warn(rule, Code::near_miss,
                                rule.id.str() + " misses " + described(*slot) + " by one character: it has " +
                                    printable(spell_condition(condition->key(), "=", {glob})),
                                "Did you mean " + printable(spell_condition(condition->key(), "=", {fact})) + "?");
        }
    }

    bool is_of_any_device(const Condition& condition, const std::string& glob) const {
        return std::ranges::any_of(devices_, [&](const Slot* slot) {
            return glob_matches(glob, lower(condition.fact(slot->card(), machine_)));
        });
    }

    void find_place_in_order(const Rule& rule) {
        for (const auto& [shipped, devices] : devices_of_) {
            if (devices_of_.contains(&rule) || !shipped->shipped || shipped > &rule)
                continue;
            const auto fits = [&](const Slot* slot) { return rule.fits(slot->device.card, machine_); };
            if (const auto device = std::ranges::find_if(devices, fits); device != devices.end())
                return warn(rule, Code::shadowed,
                            rule.id.str() + " fits " + described(**device) + ", but " + shipped->id.str() +
                                " takes it first",
                            "Files are read in the order of their names. Give this one a lower number, as in "
                            "50-site.rules.");
        }
    }

    void find_count_for_positions(const Rule& rule) {
        const auto own = devices_of_.find(&rule);
        if (own == devices_of_.end() || !rule.name.uses(Placeholder::Source::count))
            return;
        std::vector<const Rule*> replaced;
        for (const Slot* slot : own->second) {
            const Rule* next = &rule;
            while (next && !next->shipped)
                next = rules_.match(slot->device.card, machine_, next);
            if (next && !next->positions.empty())
                replaced.push_back(next);
        }
        if (replaced.size() > 1)
            warn(rule, Code::may_shift,
                 rule.id.str() + " counts " + count_of(replaced.size(), "adapter") + " that " +
                     replaced.front()->id.str() +
                     " names by their addresses, so at a first boot without one of them the later names would shift",
                 "Remove the rule, or give it {pos} and the addresses; 'rdmaname init' prints such a rule.");
    }

    Devices devices_;
    std::set<std::string> unedited_;
    const Rules& rules_;
    const Machine& machine_;
    std::map<const Rule*, Devices> devices_of_;
    std::map<ActiveRuleKey, Devices> named_before_;
    std::set<const Rule*> reported_;
    Findings findings_;
};

} // namespace

Findings find_mistakes(const Plan& plan, const State& before, const Rules& active, const Rules& rules,
                       const Machine& machine) {
    return MistakeSearch{plan, before, active, rules, machine}.findings();
}

} // namespace rdmaname
