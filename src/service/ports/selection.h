// The ports that go into a job's variables.
#pragma once

#include "model/finding.h"
#include "model/lists.h"
#include "ports/listing.h"

#include <functional>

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
    std::vector<std::string> unmatched{}; // globs
    Findings ports_down{};
    Findings left_out{}; // those of them that are about a device on a `fabric` rule which can carry no RDMA
    std::string why_empty;

    std::set<std::string> eswitches{}; // the devices in switchdev mode that chosen VFs or sub-functions are on

    std::set<std::string> efa{}; // of the chosen ones

    const Item* find(const std::string& name) const { return find_or_null(chosen, name, &Item::name); }
    // In number order: "mlx5_ib0:1" for each port, and the names alone.
    std::vector<std::string> ports() const;
    std::vector<std::string> devices() const { return mapped(chosen, &Item::name); }
    std::set<std::string> names() const;
    // The other chosen ones join `others`, and what is wrong with them is left out.
    Selection narrowed_to(const std::set<std::string>& kept) const;
};

using PortFilter = std::function<bool(const ListedDevice&, const Port&)>;
Selection select_by(const Listing& listing, const PortFilter& test);
Selection select_job_ports(const Listing& listing);

} // namespace rdmaname
