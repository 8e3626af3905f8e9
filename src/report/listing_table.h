#pragma once

#include "model/listing.h"

namespace rdmaname {

// What `list` shows.
std::string listing_table(const Listing& listing);

} // namespace rdmaname
