#include "rules/condition.h"

#include "model/text.h"

#include <array>

namespace rdmaname {

struct ConditionKey {
    std::string_view key;
    std::string (*fact)(const Card&); // null for cpus
    // Brings a lower-case value to the spelling of the fact, or throws if no fact could ever match it.
    std::string (*normalize)(const std::string&);
    bool may_be_empty = false; // as for a software device
};

namespace {

constexpr std::string_view dmi_prefix = "dmi.";

bool is_hex_glob(const std::string& value) {
    return has_wildcard(value) && value.find_first_not_of("0123456789abcdef:.*?[]!^-") == std::string::npos;
}

std::string without_0x(const std::string& value) {
    return value.starts_with("0x") ? value.substr(2) : value;
}

std::string as_written(const std::string& value) {
    return value;
}

std::string normalize_pci(const std::string& value) {
    if (const auto address = PciAddress::parse(value))
        return address->str();
    if (!is_hex_glob(value))
        throw SyntaxError{quote(value) + " is not a PCI address",
                          "Write it as lspci -D does, 0000:3b:00.0, or use a glob such as 0000:3b:*."};
    // "3b:*" and "3b:00.?" leave the domain out, as lspci does.
    const auto colon = value.find(':');
    if (colon != std::string::npos && colon == value.rfind(':')) {
        const auto head = value.substr(0, colon);
        if (head.size() == 2 || (value.find('.') != std::string::npos && head.find('*') == std::string::npos))
            return "0000:" + value;
    }
    return value;
}

std::string normalize_pci_id(const std::string& value) {
    const auto halves = split(value, ':');
    std::string id = without_0x(std::string{halves.front()});
    if (halves.size() == 2)
        id += ":" + without_0x(std::string{halves.back()});
    const bool exact = id.size() == 9 && id[4] == ':' && parse_number<unsigned>(id.substr(0, 4), 16) &&
                       parse_number<unsigned>(id.substr(5), 16);
    if (halves.size() > 2 || (!exact && !is_hex_glob(id)))
        throw SyntaxError{quote(value) + " is not a PCI id", "Write vendor and device as lspci -n does: 15b3:101c."};
    return id;
}

std::string normalize_guid(const std::string& value) {
    std::string digits = without_0x(value);
    std::erase(digits, ':');
    // Some tools drop leading zeros from the 0x form.
    if (const auto number = parse_number<std::uint64_t>(digits, 16); number && value.starts_with("0x"))
        return fmt::format("{:016x}", *number);
    if (!Guid::parse(digits) && !is_hex_glob(digits))
        throw SyntaxError{quote(value) + " is not a GUID", "Write its 16 hex digits, as in 0015:5dff:fe33:ff0b."};
    return digits;
}

std::string one_of(const std::string& value, std::string_view what, const std::vector<std::string>& choices) {
    if (std::ranges::none_of(choices, [&](const auto& choice) { return glob_matches(value, choice); }))
        throw SyntaxError{quote(value) + " is not a " + std::string{what}, suggest(value, choices)};
    return value;
}

std::string normalize_link(const std::string& value) {
    return one_of(value, "link layer", {"infiniband", "ethernet"});
}

std::string normalize_kind(const std::string& value) {
    return one_of(value, "kind of device", {"physical", "vf", "sf", "software"});
}

std::string normalize_flag(const std::string& value) {
    return one_of(value, "valid answer", {"yes", "no"});
}

std::string normalize_number(const std::string& value) {
    if (const auto number = parse_number<unsigned>(value))
        return std::to_string(*number);
    if (!value.empty() && (!has_wildcard(value) || value.find_first_not_of("0123456789*?[]!^-") != std::string::npos))
        throw SyntaxError{quote(value) + " is not a number", "Write numbers with commas between them, as in 0,1."};
    return value;
}

std::string number_fact(std::optional<unsigned> number) {
    return number ? std::to_string(*number) : "";
}

constexpr std::array condition_table{
    ConditionKey{"board_id", [](const Card& c) { return c.board_id; }, as_written},
    ConditionKey{"pci", [](const Card& c) { return c.pci ? c.pci->str() : ""; }, normalize_pci, true},
    ConditionKey{"pci_id", [](const Card& c) { return c.pci_id; }, normalize_pci_id, true},
    ConditionKey{"guid", [](const Card& c) { return fmt::format("{:016x}", c.guid.value); }, normalize_guid},
    ConditionKey{"driver", [](const Card& c) { return c.driver; }, as_written},
    ConditionKey{"link", [](const Card& c) { return std::string{to_string(c.link)}; }, normalize_link},
    ConditionKey{"kind", [](const Card& c) { return std::string{to_string(c.kind)}; }, normalize_kind},
    ConditionKey{"internal", [](const Card& c) { return std::string{c.internal ? "yes" : "no"}; }, normalize_flag},
    ConditionKey{"numa", [](const Card& c) { return number_fact(c.numa_node); }, normalize_number},
    ConditionKey{"cpus", nullptr, normalize_number},
};

const ConditionKey* find_row(const std::string& key) {
    return find_or_null(condition_table, key, &ConditionKey::key);
}

void check_dmi_field(const std::string& field) {
    const auto fields = public_dmi_fields();
    if (field.ends_with("_serial") || field == "product_uuid")
        throw SyntaxError{"only root can read the DMI field " + quote(field),
                          "Match on one that all can read, such as product_name, or on guid."};
    if (!contains(fields, field))
        throw SyntaxError{"there is no DMI field " + quote(field), suggest(field, {fields.begin(), fields.end()})};
}

} // namespace

std::set<std::string> public_dmi_fields() {
    return {"bios_date",      "bios_release",    "bios_vendor",         "bios_version",      "board_asset_tag",
            "board_name",     "board_vendor",    "board_version",       "chassis_asset_tag", "chassis_type",
            "chassis_vendor", "chassis_version", "ec_firmware_release", "modalias",          "product_family",
            "product_name",   "product_sku",     "product_version",     "sys_vendor",        "uevent"};
}

std::vector<std::string> Condition::keys() {
    auto keys = mapped(condition_table, [](const ConditionKey& row) { return std::string{row.key}; });
    keys.emplace_back("dmi.FIELD");
    return keys;
}

bool Condition::is_key(const std::string& key) {
    return key.starts_with(dmi_prefix) || find_row(key);
}

Condition::Condition(const Word& word) : key_{lower(word.key)}, table_row_{find_row(key_)}, negated_{word.negated} {
    if (word.values.empty())
        throw SyntaxError{quote(key_) + " has no value", "Write " + printable(key_) + "=VALUE."};
    if (!table_row_)
        check_dmi_field(dmi_field());
    for (const auto& value : word.values) {
        if (value.find('|') != std::string::npos)
            throw SyntaxError{"the value " + quote(value) + " has a '|'", "Separate alternatives with commas."};
        const std::string glob = lower(trim(value));
        globs_.push_back(table_row_ && !(glob.empty() && table_row_->may_be_empty) ? table_row_->normalize(glob)
                                                                                   : glob);
        values_.emplace_back(!table_row_ || key_ == "board_id" ? trim(value) : std::string_view{globs_.back()});
    }
}

std::string Condition::dmi_field() const {
    return key_.starts_with(dmi_prefix) ? key_.substr(dmi_prefix.size()) : "";
}

bool Condition::is_about_machine() const {
    return !table_row_ || !table_row_->fact;
}

std::string Condition::fact(const Card& card, const Machine& machine) const {
    if (table_row_)
        return table_row_->fact ? table_row_->fact(card) : number_fact(machine.cpus);
    const auto found = machine.dmi.find(dmi_field());
    return found == machine.dmi.end() ? "" : found->second;
}

bool Condition::holds(const Card& card, const Machine& machine) const {
    const std::string text = lower(fact(card, machine));
    const auto matches = [&](const std::string& glob) { return glob_matches(glob, text); };
    return std::ranges::any_of(globs_, matches) != negated_;
}

std::string Condition::str() const {
    return spell_condition(key_, negated_ ? "!=" : "=", values_);
}

std::string Condition::canonical() const {
    return spell_condition(key_, negated_ ? "!=" : "=", globs_);
}

std::string spell_value(const std::string& value) {
    if (!value.empty() && value.find_first_of(" \t,#='\"") == std::string::npos)
        return value;
    const char mark = value.find('"') == std::string::npos ? '"' : '\'';
    return mark + value + mark;
}

std::string spell_literal(std::string_view fact) {
    std::string glob;
    for (const char c : fact)
        glob += c == '\\' ? "\\\\" : has_wildcard({&c, 1}) ? std::string{'[', c, ']'} : std::string{c};
    return spell_value(has_wildcard(fact) ? glob : std::string{fact});
}

std::string spell_condition(const std::string& key, std::string_view operation, std::vector<std::string> values) {
    std::ranges::transform(values, values.begin(), spell_value);
    return key + std::string{operation} + join(values, ",");
}

} // namespace rdmaname
