// What the JSON documents that we read and write have in common.
#pragma once

#include "model/card.h"
#include "model/finding.h"

#include <nlohmann/json.hpp>
#include <stdexcept>

namespace rdmaname {

using Json = nlohmann::ordered_json;

// The text is not JSON, or not of the expected shape.
class BadJson : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// All of these throw BadJson.
Json parse_json(std::string_view text);
const Json& member(const Json& object, const char* key);
const Json& array_at(const Json& object, const char* key);
std::string text_at(const Json& object, const char* key);
unsigned number_at(const Json& object, const char* key);
bool flag_at(const Json& object, const char* key);
// For members that may be absent or null.
bool has(const Json& object, const char* key);

// Bytes that are not UTF-8 become U+FFFD. With indent -1 it is one line. It ends with a newline.
std::string format_json(const Json& json, int indent = 2);

// Null for an empty one.
Json text_or_null(const std::string& text);

template <typename T>
Json number_or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json(nullptr);
}

Json findings_json(const Findings& findings);

void add_card(Json& object, const Card& card);
Card card_from(const Json& object);
PciAddress address_from(const Json& value);

} // namespace rdmaname
