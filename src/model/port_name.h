#pragma once

#include <optional>
#include <string>

namespace rdmaname {

// "mlx5_ib0:1", or a device's name alone.
struct PortName {
    std::string device;
    std::optional<unsigned> port;
};

} // namespace rdmaname
