#include "model/pci_address.h"

#include "model/text.h"

namespace rdmaname {

namespace {

template <typename T>
std::optional<T> field(std::string_view text) {
    if (text.starts_with("0x") || text.starts_with("0X"))
        text.remove_prefix(2);
    return parse_number<T>(text, 16);
}

} // namespace

std::optional<PciAddress> PciAddress::parse(std::string_view text) {
    constexpr auto none = std::string_view::npos;
    const auto dot = text.rfind('.');
    const auto colon = text.rfind(':');
    if (dot == none || colon == none || dot < colon)
        return std::nullopt;
    const auto head = text.substr(0, colon);
    const auto first = head.find(':');

    const auto domain = first == none ? 0U : field<std::uint32_t>(head.substr(0, first));
    const auto bus = field<std::uint8_t>(first == none ? head : head.substr(first + 1));
    const auto slot = field<std::uint8_t>(text.substr(colon + 1, dot - colon - 1));
    const auto function = field<std::uint8_t>(text.substr(dot + 1));
    if (!domain || !bus || !slot || !function || *slot > 0x1f || *function > 7)
        return std::nullopt;
    return PciAddress{*domain, *bus, *slot, *function};
}

std::string PciAddress::str() const {
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, slot, function);
}

} // namespace rdmaname
