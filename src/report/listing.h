// What `list` shows. Its JSON describes a whole machine, and `plan --machine` and `compare` read it back.
#pragma once

#include "system/details.h"

#include <nlohmann/json_fwd.hpp>

namespace rdmaname {

struct View;

struct ListedDevice {
    Device device;
    Details details;
    std::string rule;
};

struct Listing {
    std::string host_name;
    Dmi dmi;
    std::vector<ListedDevice> devices;
    std::vector<IdleFunction> idle;
    std::string machine{}; // see machine_type()

    Host host() const;
};

// With only the DMI fields that the rules in force ask for, and without the machine.
Listing list_devices(const Paths& paths, const View& view);

// One value a port, or one for all if they agree.
std::string by_port(const Details& details, std::string (*get)(const Port&));

std::string listing_table(const Listing& listing);
nlohmann::ordered_json port_json(const Port& port);
std::string listing_json(const Listing& listing);

constexpr std::size_t largest_listing = std::size_t{8} << 20;

// Takes the bytes however they were saved. Throws BadJson.
Listing read_listing(std::string_view bytes);
// The same for a user's file, which `source` names in the Failure that this throws.
Listing parse_listing(std::string_view bytes, const std::string& source);

} // namespace rdmaname
