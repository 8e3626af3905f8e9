#include "store/vpd_cache.h"

#include "model/driver_table.h"
#include "system/files.h"
#include "system/lock.h"
#include "system/sysfs.h"

namespace rdmaname {
namespace {

std::string cache_name(PciAddress address) {
    address.function = 0;
    return "vpd-" + address.str();
}

// One for each card, so that none waits for another's.
struct VpdLock : FileLock {
    VpdLock(const Paths& paths, const std::string& name) : FileLock{paths, (name + ".lock").c_str(), usual_wait} {}
};

void learn(const Paths& paths, const std::string& device_name) {
    const auto device = read_device(paths, device_name);
    if (!device || !only_vpd_can_tell(device->card))
        return;
    const std::string name = cache_name(device->card.pci.value());
    const std::string path = paths.run + "/" + name;
    if (exists(path))
        return;
    const VpdLock lock{paths, name};
    if (!exists(path))
        replace_file(path, has_internal_vpd(paths, device->card.pci.value()) ? "internal\n" : "\n", Durability::memory);
}

} // namespace

bool is_internal(const Paths& paths, const Card& card) {
    if (!only_vpd_can_tell(card))
        return has_internal_board(card);
    const auto cached = read_attribute(paths.run + "/" + cache_name(card.pci.value()));
    return cached ? cached == "internal" : !paths.root.empty() && has_internal_vpd(paths, card.pci.value());
}

void learn_from_vpd(const Paths& paths, const std::string& parent) {
    if (is_connectx7(paths, paths.sys + parent))
        for (const auto& name : list_directory(paths.sys + parent + "/infiniband"))
            learn(paths, name);
}

void learn_from_all_vpds(const Paths& paths) {
    const std::string devices = paths.sys + "/class/infiniband/";
    for (const auto& name : list_directory(devices))
        if (is_connectx7(paths, devices + name + "/device"))
            learn(paths, name);
}

} // namespace rdmaname
