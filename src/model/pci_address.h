#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rdmaname {

// Ordered numerically, which is what "PCI order" means everywhere in this project.
struct PciAddress {
    std::uint32_t domain = 0;
    std::uint8_t bus = 0;
    std::uint8_t slot = 0;
    std::uint8_t function = 0;

    // Takes the forms that tools print: "0000:3b:00.0", "3B:00.0", "00000000:3B:00.0", "0x3b:00.0".
    static std::optional<PciAddress> parse(std::string_view text);
    std::string str() const;
    // It stands for the whole card.
    PciAddress first_function() const { return {domain, bus, slot, 0}; }

    auto operator<=>(const PciAddress&) const = default;
};

// Most cards make each port a PCI function of its own.
constexpr bool on_one_card(const PciAddress& a, const PciAddress& b) {
    return a.domain == b.domain && a.bus == b.bus && a.slot == b.slot;
}

} // namespace rdmaname
