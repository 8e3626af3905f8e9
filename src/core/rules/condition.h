#pragma once

#include "model/host.h"
#include "rules/syntax.h"

#include <set>

namespace rdmaname {

struct ConditionKey;

// "board_id=MT_*,MSF*": one fact of a device or of the machine against a list of globs.
class Condition {
public:
    // Throws SyntaxError.
    explicit Condition(const Word& word);

    // The keys, for suggestions.
    static std::vector<std::string> keys();
    static bool is_key(const std::string& key);

    const std::string& key() const { return key_; }
    bool negated() const { return negated_; }
    // In lower case, with addresses and GUIDs spelt as fact() spells them.
    const std::vector<std::string>& globs() const { return globs_; }
    // The same for people: a board id or a DMI value keeps its case, so that it can be found in what `list` shows.
    const std::vector<std::string>& values() const { return values_; }
    // True for dmi.FIELD and cpus, which do not concern a device.
    bool is_about_machine() const;
    // The file under /sys/class/dmi/id, or empty for another condition.
    std::string dmi_field() const;

    // Empty if the device lacks the fact. That matches no glob but "" and "*".
    std::string fact(const Card& card, const Machine& machine) const;
    bool holds(const Card& card, const Machine& machine) const;
    std::string str() const;
    // Conditions that mean the same are spelt the same here. Records store this.
    std::string canonical() const;

private:
    std::string key_;
    const ConditionKey* table_row_ = nullptr; // null for dmi.FIELD
    bool negated_ = false;
    std::vector<std::string> globs_;
    std::vector<std::string> values_;
};

// The files of /sys/class/dmi/id that all can read. With a fixed list a typo is an error and not a rule that never
// applies, and root and other users come to the same verdict.
std::set<std::string> public_dmi_fields();

// The value as it must be written in a rule file: in quotes, if it needs them.
std::string spell_value(const std::string& value);
// The same for a fact that is to match itself. Its wildcards are escaped.
std::string spell_literal(std::string_view fact);
std::string spell_condition(const std::string& key, std::string_view operation, std::vector<std::string> values);

} // namespace rdmaname
