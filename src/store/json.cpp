#include "store/json.h"

#include "model/text.h"

namespace rdmaname {

namespace {

BadJson wrong_type(const char* key, std::string_view expected) {
    return BadJson{quote(key) + " is not " + std::string{expected}};
}

template <typename Parser>
auto parsed_at(const Json& object, const char* key, Parser parse) {
    const std::string text = text_at(object, key);
    if (const auto value = parse(text))
        return *value;
    throw BadJson{quote(text) + " is no valid " + key};
}

std::string fact_at(const Json& object, const char* key) {
    return has(object, key) ? printable(text_at(object, key)) : "";
}

// Null if it is absent or null. Of two with one key, the last counts.
const Json* find_member(const Json& object, std::string_view key) {
    if (!object.is_object())
        return nullptr;
    const auto& members = object.get_ref<const Json::object_t&>();
    const auto found = std::find_if(members.rbegin(), members.rend(),
                                    [&](const auto& m) { return m.first.size() == key.size() && m.first == key; });
    return found == members.rend() || found->second.is_null() ? nullptr : &found->second;
}

} // namespace

bool has(const Json& object, const char* key) {
    return find_member(object, key) != nullptr;
}

const Json& member(const Json& object, const char* key) {
    if (const Json* value = find_member(object, key))
        return *value;
    throw BadJson{quote(key) + " is missing"};
}

const Json& array_at(const Json& object, const char* key) {
    const Json& value = member(object, key);
    if (!value.is_array())
        throw wrong_type(key, "a list");
    return value;
}

std::string text_at(const Json& object, const char* key) {
    const Json& value = member(object, key);
    if (!value.is_string())
        throw wrong_type(key, "a string");
    return value.get_ref<const std::string&>();
}

unsigned number_at(const Json& object, const char* key) {
    const Json& value = member(object, key);
    if (!value.is_number_unsigned() || value.get<std::uint64_t>() > std::numeric_limits<unsigned>::max())
        throw wrong_type(key, "a whole number from 0 to 4294967295");
    return value.get<unsigned>();
}

bool flag_at(const Json& object, const char* key) {
    const Json& value = member(object, key);
    if (!value.is_boolean())
        throw wrong_type(key, "true or false");
    return value.get<bool>();
}

std::string format_json(const Json& json, int indent) {
    // ASCII only, so that no control code reaches a terminal.
    return json.dump(indent, ' ', true, Json::error_handler_t::replace) + "\n";
}

Json text_or_null(const std::string& text) {
    return text.empty() ? Json(nullptr) : Json(text);
}

Json findings_json(const Findings& findings) {
    Json list = Json::array();
    for (const auto& finding : findings)
        list.push_back({{"code", finding.code},
                        {"severity", to_string(finding.severity)},
                        {"device", text_or_null(finding.device)},
                        {"message", finding.message},
                        {"hint", finding.hint}});
    return list;
}

void add_card(Json& object, const Card& card) {
    object["pci"] = text_or_null(card.pci ? card.pci->str() : "");
    object["board_id"] = text_or_null(card.board_id);
    object["guid"] = card.guid.str();
    object["link"] = to_string(card.link);
    object["kind"] = to_string(card.kind);
    object["pci_id"] = text_or_null(card.pci_id);
    object["driver"] = text_or_null(card.driver);
    object["physfn"] = text_or_null(card.physfn ? card.physfn->str() : "");
    object["vf"] = number_or_null(card.vf);
    object["sf"] = number_or_null(card.sf);
}

Card card_from(const Json& object) {
    Card card;
    if (has(object, "kind"))
        card.kind = parsed_at(object, "kind", parse_kind);
    if (has(object, "link"))
        card.link = parsed_at(object, "link", parse_link);
    if (has(object, "guid"))
        card.guid = parsed_at(object, "guid", Guid::parse);
    if (has(object, "pci"))
        card.pci = address_from(member(object, "pci"));
    if (has(object, "physfn"))
        card.physfn = address_from(member(object, "physfn"));
    if (has(object, "vf"))
        card.vf = number_at(object, "vf");
    if (has(object, "sf"))
        card.sf = number_at(object, "sf");
    card.board_id = fact_at(object, "board_id");
    card.pci_id = fact_at(object, "pci_id");
    card.driver = fact_at(object, "driver");
    return card;
}

PciAddress address_from(const Json& value) {
    if (!value.is_string())
        throw BadJson{"a PCI address is not a string"};
    if (const auto address = PciAddress::parse(value.get<std::string>()))
        return *address;
    throw BadJson{quote(value.get<std::string>()) + " is no PCI address"};
}

} // namespace rdmaname
