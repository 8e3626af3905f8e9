// What `list` shows. Its JSON describes a whole machine, and `plan --machine` reads it back.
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

    Host host() const;
};

// With only the DMI fields that the rules in force ask for.
Listing list_devices(const Paths& paths, const View& view);

std::string listing_table(const Listing& listing);
nlohmann::ordered_json port_json(const Port& port);
std::string listing_json(const Listing& listing);

// Takes the bytes however they were saved. `source` names them in the Failure that this throws.
Listing parse_listing(std::string_view bytes, const std::string& source);

} // namespace rdmaname
