// /run/rdmaname/vpd-ADDRESS: whether a card's VPD marks it as internal. Only root can read a VPD, and the card takes
// its time over each word, so it is read once a boot and never under the naming lock.
#pragma once

#include "model/host.h"
#include "system/paths.h"

namespace rdmaname {

// By its board id, or by what has been read of its VPD. In a copy of a host the VPD is a plain file, and is read.
bool is_internal(const Paths& paths, const Card& card);

// Reads the VPD of the card at this DEVPATH, or of each card, if that is needed and has not been done. Throws Failure.
void learn_from_vpd(const Paths& paths, const std::string& parent);
void learn_from_all_vpds(const Paths& paths);

} // namespace rdmaname
