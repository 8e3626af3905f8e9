#pragma once

#include "model/listing.h"

#include <string>

namespace rdmaname {

// What `list --tree` shows.
std::string listing_tree(const Listing& listing);

} // namespace rdmaname
