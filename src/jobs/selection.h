// The ports that go into a job's variables.
#pragma once

#include "model/listing.h"

namespace rdmaname {

struct Selection {
    struct Item {
        std::string name;
        std::vector<unsigned> ports;

        bool operator==(const Item&) const = default;
    };

    std::vector<Item> chosen;        // in number order
    std::vector<std::string> others; // the names of the host's other devices
    std::vector<std::string> warnings;
    std::string why_empty;

    // "mlx5_ib0:1" for each port, or the names alone.
    std::vector<std::string> entries(bool with_ports) const;
};

// By `globs`, each NAME or NAME:PORT; without any, the job ports.
Selection select_ports(const Listing& listing, const std::vector<std::string>& globs);

} // namespace rdmaname
