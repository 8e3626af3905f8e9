#pragma once

#include <array>
#include <string_view>

namespace rdmaname {

// From the bottom up. Each needs those before it.
enum class Layer { hardware, driver, modules, nodes, provider, port, address, names, limits, settings };

constexpr std::string_view to_string(Layer layer) {
    constexpr std::array names{"hardware", "driver",  "modules", "nodes",  "provider",
                               "port",     "address", "names",   "limits", "settings"};
    return names.at(static_cast<std::size_t>(layer));
}

} // namespace rdmaname
