#include "model/listing.h"

#include "model/text.h"

#include <functional>

namespace rdmaname {

Host Listing::host() const {
    Host host{.devices = {}, .dmi = dmi, .idle = idle, .hidden_names = {}};
    for (const auto& listed : devices)
        host.devices.push_back(listed.device);
    return host;
}

std::string Details::by_port(std::string (*get)(const Port&)) const {
    std::vector<std::string> values;
    for (const auto& port : ports)
        values.push_back(get(port));
    if (std::adjacent_find(values.begin(), values.end(), std::not_equal_to{}) == values.end())
        values.resize(std::min<std::size_t>(values.size(), 1));
    return join(values, ",");
}

} // namespace rdmaname
