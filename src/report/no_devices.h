#pragma once

#include "model/host.h"

namespace rdmaname {

// The likeliest reason why a host has no RDMA device, as a sentence.
std::string why_no_devices(const Host& host);

} // namespace rdmaname
