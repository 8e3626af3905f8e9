#include "ibverbs/device_list.h"

namespace rdmaname {

DeviceList::DeviceList() : list_{ibv_get_device_list(nullptr)} {}

ibv_device* DeviceList::find(const std::string& name) const {
    for (ibv_device** device = list_.get(); device && *device; device++)
        if (name == ibv_get_device_name(*device))
            return *device;
    return nullptr;
}

} // namespace rdmaname
