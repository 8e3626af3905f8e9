// Which GPU each port for jobs serves, whichever rule has named it.
#pragma once

#include "model/listing.h"

namespace rdmaname {

// Sets ListedDevice::gpus. Where it sets none at all, it returns why, as a clause.
std::string assign_gpus(Listing& listing);

} // namespace rdmaname
