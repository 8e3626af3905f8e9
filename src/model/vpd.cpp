#include "model/vpd.h"

#include "model/text.h"

namespace rdmaname {

namespace {

constexpr unsigned identifier_tag = 0x82;
constexpr unsigned read_only_tag = 0x90;

std::string_view take_bytes(std::string_view& rest, std::size_t count) {
    if (count > rest.size())
        throw DamagedVpd{"it ends in the middle of an item"};
    return std::exchange(rest, rest.substr(count)).substr(0, count);
}

unsigned take_byte(std::string_view& rest) {
    return static_cast<unsigned char>(take_bytes(rest, 1).front());
}

std::string_view take_resource(std::string_view& rest) {
    const unsigned low = take_byte(rest);
    return take_bytes(rest, low | take_byte(rest) << 8);
}

} // namespace

std::optional<std::string_view> vpd_keyword(std::string_view vpd, std::string_view keyword) {
    if (vpd.empty() || take_byte(vpd) != identifier_tag)
        throw DamagedVpd{"it does not start with the product's name"};
    take_resource(vpd);
    if (take_byte(vpd) != read_only_tag)
        return std::nullopt;

    for (std::string_view fields = take_resource(vpd); !fields.empty();) {
        const auto key = take_bytes(fields, 2);
        const auto value = take_bytes(fields, take_byte(fields));
        if (key == keyword)
            return trim(value, {" \0", 2});
    }
    return std::nullopt;
}

} // namespace rdmaname
