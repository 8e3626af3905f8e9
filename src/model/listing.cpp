#include "model/listing.h"

#include "model/text.h"

#include <functional>

namespace rdmaname {

bool Listing::has_all_ports() const {
    return std::ranges::all_of(devices, [](const ListedDevice& listed) {
        return !listed.details.ports.empty() && listed.details.ports.front().link == listed.device.card.link;
    });
}

Host Listing::host() const {
    Host host{.devices = {}, .machine = machine, .idle = idle, .taken_names = {}, .topology = topology};
    for (const auto* list : {&devices, &lent})
        for (const auto& listed : *list)
            host.devices.emplace_back(listed.device).presence = Presence::listed;
    return host;
}

std::string Details::by_port(std::string (*get)(const Port&)) const {
    std::vector<std::string> values;
    for (const auto& port : wired_ports())
        values.push_back(get(port));
    if (std::adjacent_find(values.begin(), values.end(), std::not_equal_to{}) == values.end())
        values.resize(std::min<std::size_t>(values.size(), 1));
    return join(values, ",");
}

} // namespace rdmaname
