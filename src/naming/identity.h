// Which of today's devices is which of the cards that we remember.
#pragma once

#include "naming/state.h"

namespace rdmaname {

// For each device, the position of its entry.
using Pairs = std::vector<std::optional<std::size_t>>;

// Both lists are in PCI order. A GUID alone cannot be trusted, since a VM that moves may get the old ones in another
// order; nor can an address alone, since a bus can be renumbered onto the old addresses of its neighbours.
Pairs pair_by_identity(const std::vector<const Card*>& devices, const std::vector<const Card*>& entries);

// If as many cards are here as were recorded, their order says more than either. Otherwise by identity.
Pairs pair_required(const std::vector<const Card*>& devices, const std::vector<const Card*>& entries);

// By identity; the devices left over take the entries left over, in the order given by `preference`.
Pairs pair_optional(const std::vector<const Card*>& devices, const std::vector<const Card*>& entries,
                    const std::vector<std::size_t>& preference);

// For each device of the state that is of this kind and has not settled, the position of its reservation, by identity.
// The reservations are in PCI order.
Pairs find_reservations(const State& state, Kind kind);

} // namespace rdmaname
