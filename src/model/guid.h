#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rdmaname {

// A node GUID. VFs have a zero one until it is set, and that identifies nothing.
struct Guid {
    std::uint64_t value = 0;

    // Takes 16 hex digits in any case, with or without "0x" and colons.
    static std::optional<Guid> parse(std::string_view text);
    // As sysfs prints it: "0015:5dff:fe33:ff0b".
    std::string str() const;
    bool known() const { return value != 0; }

    auto operator<=>(const Guid&) const = default;
};

} // namespace rdmaname
