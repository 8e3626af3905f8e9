// The Vital Product Data of a PCI function, as the PCI Local Bus Specification lays them out.
#pragma once

#include <optional>
#include <stdexcept>
#include <string_view>

namespace rdmaname {

constexpr std::size_t largest_vpd = std::size_t{32} << 10;

// The text is a clause about "it".
class DamagedVpd : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// The value of a keyword of the read-only section, without blanks around it. Throws DamagedVpd.
std::optional<std::string_view> vpd_keyword(std::string_view vpd, std::string_view keyword);

} // namespace rdmaname
