#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rdmaname {

// An InfiniBand partition key. Two ports can talk if they share a partition and one of them is a full member of it.
struct PartitionKey {
    std::uint16_t value = 0;

    // Takes "0x800b". An empty slot, 0x0000 or 0x8000, is no key.
    static std::optional<PartitionKey> parse(std::string_view text);
    std::string str() const;

    bool full_member() const { return (value & 0x8000) != 0; }
    // The partition that every port is in, for the subnet manager's sake.
    bool is_default() const { return (value & 0x7fff) == 0x7fff; }

    auto operator<=>(const PartitionKey&) const = default;
};

// The one key of a port to compare between hosts: a tenant's before the default, and a full member's before a limited
// one's.
std::optional<PartitionKey> telling_key(const std::vector<PartitionKey>& keys);

} // namespace rdmaname
