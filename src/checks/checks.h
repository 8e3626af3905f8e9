// Each check is one file, a pure function of the facts, and one row in doctor/diagnosis.cpp.
#pragma once

#include "checks/remark.h"

namespace rdmaname {

// Of the host.
Remarks check_any_adapter(const Facts& facts);
Remarks check_network_direct(const Facts& facts);
Remarks check_image(const Facts& facts);
Remarks check_duplicate_mac(const Facts& facts);
Remarks check_ipoib_address(const Facts& facts);
Remarks check_names(const Facts& facts);
Remarks check_memlock(const Facts& facts);
Remarks check_device_settings(const Facts& facts);
Remarks check_gid_settings(const Facts& facts);
Remarks check_peer_memory(const Facts& facts);

// Of one adapter. Each may take it that those before it found no error.
Remarks check_ofed_age(const Facts& facts, const Adapter& adapter);
Remarks check_ofed_build(const Facts& facts, const Adapter& adapter);
Remarks check_driver(const Facts& facts, const Adapter& adapter);
Remarks check_core_modules(const Facts& facts, const Adapter& adapter);
Remarks check_nodes(const Facts& facts, const Adapter& adapter);
Remarks check_provider(const Facts& facts, const Adapter& adapter);
Remarks check_mana(const Facts& facts, const Adapter& adapter);
Remarks check_ports(const Facts& facts, const Adapter& adapter);
Remarks check_partition(const Facts& facts, const Adapter& adapter);
Remarks check_gids(const Facts& facts, const Adapter& adapter);

} // namespace rdmaname
