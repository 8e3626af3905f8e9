#include "engine/inventory.h"

#include "model/text.h"
#include "system/device_queries.h"
#include "system/files.h"
#include "system/sysfs.h"

#include <unordered_map>
#include <unordered_set>

namespace rdmaname {

namespace {

// Sysfs goes by name, and names move: what was read belongs to the index only if it has the name before and after.
void add_new_device(const Paths& paths, Kernel& kernel, KernelDevice listed, Host& host) {
    constexpr int attempts = 5;
    for (int attempt = 0; attempt < attempts; attempt++) {
        auto device = read_device(paths, listed.name);
        auto again = kernel.get(listed.index);
        if (!again)
            return;
        if (device && again->name == listed.name) {
            device->index = listed.index;
            device->sub_device = listed.sub_device;
            device->card.guid = listed.guid;
            host.devices.push_back(std::move(*device));
            return;
        }
        listed = std::move(*again);
    }
    // Somebody gave it a name such as "a/b".
    host.hidden_names.push_back(listed.name);
}

void add_known_device(const Device& known, KernelDevice listed, Host& host) {
    Device& device = host.devices.emplace_back(known);
    device.name = std::move(listed.name);
    device.card.guid = listed.guid;
}

} // namespace

Host take_inventory(const Paths& paths, Kernel& kernel, const State& known) {
    std::unordered_map<std::uint32_t, const Device*> facts;
    for (const auto& tracked : known.devices)
        facts.emplace(tracked.device.index, &tracked.device);

    Host host;
    auto list = kernel.list();
    host.devices.reserve(list.size());
    std::unordered_set<std::uint32_t> seen;
    for (auto& listed : list) {
        if (!seen.insert(listed.index).second)
            continue;
        if (const auto found = facts.find(listed.index); found != facts.end())
            add_known_device(*found->second, std::move(listed), host);
        else
            add_new_device(paths, kernel, std::move(listed), host);
    }
    // A dump skips a device if another leaves meanwhile, and that must not pass for a departure.
    for (const auto& tracked : known.devices)
        if (!seen.contains(tracked.device.index))
            if (auto listed = kernel.get(tracked.device.index))
                add_known_device(tracked.device, std::move(*listed), host);
    return host;
}

std::vector<std::string> users_of(const Paths& paths, Kernel& kernel, std::uint32_t index) {
    std::vector<std::string> users;
    for (const std::uint32_t pid : kernel.users(index)) {
        const std::string name = read_attribute(paths.proc + "/" + std::to_string(pid) + "/comm").value_or("a process");
        if (name != DeviceQueries::process_name)
            users.push_back(printable(name) + " (pid " + std::to_string(pid) + ")");
    }
    return users;
}

} // namespace rdmaname
