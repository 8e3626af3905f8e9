#pragma once

#include "system/handle.h"

#include <infiniband/verbs.h>
#include <string>

namespace rdmaname {

using Context = Handle<ibv_context, ibv_close_device>;

// The devices that libibverbs offers. It keeps the first name that it saw for a device, so a process may ask only
// once. Asking loads ib_uverbs.
class DeviceList {
public:
    DeviceList();

    // Null if it is not listed.
    ibv_device* find(const std::string& name) const;

private:
    Handle<ibv_device*, ibv_free_device_list> list_;
};

} // namespace rdmaname
