// The ports that jobs should use.
#pragma once

#include "report/listing.h"
#include "rules/rule.h"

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
};

// By `globs`, each NAME or NAME:PORT; without any, by the `fabric` lines; without those, all InfiniBand ports.
Selection select_ports(const Listing& listing, const Rules& rules, const std::vector<std::string>& globs);

} // namespace rdmaname
