#include "model/partition.h"

#include "model/text.h"

namespace rdmaname {

std::optional<PartitionKey> PartitionKey::parse(std::string_view text) {
    const auto value = text.starts_with("0x") ? parse_number<std::uint16_t>(text.substr(2), 16) : std::nullopt;
    if (!value || (*value & 0x7fff) == 0)
        return std::nullopt;
    return PartitionKey{*value};
}

std::string PartitionKey::str() const {
    return fmt::format("0x{:04x}", value);
}

std::optional<PartitionKey> telling_key(const std::vector<PartitionKey>& keys) {
    const auto best = std::ranges::max_element(keys, [](PartitionKey a, PartitionKey b) {
        return std::pair{!a.is_default(), a.value} < std::pair{!b.is_default(), b.value};
    });
    return best == keys.end() ? std::nullopt : std::optional{*best};
}

} // namespace rdmaname
