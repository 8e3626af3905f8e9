#include "model/guid.h"

#include "model/text.h"

namespace rdmaname {

std::optional<Guid> Guid::parse(std::string_view text) {
    if (text.starts_with("0x") || text.starts_with("0X"))
        text.remove_prefix(2);
    std::string digits{text};
    std::erase(digits, ':');
    const auto value = parse_number<std::uint64_t>(digits, 16);
    if (!value || digits.size() != 16)
        return std::nullopt;
    return Guid{*value};
}

std::string Guid::str() const {
    const auto group = [&](int shift) { return fmt::format("{:04x}", value >> shift & 0xffff); };
    return join({group(48), group(32), group(16), group(0)}, ":");
}

} // namespace rdmaname
