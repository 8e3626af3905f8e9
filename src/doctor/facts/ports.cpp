// The physical state and the GID table of each port.

#include "doctor/facts/sources.h"
#include "model/text.h"

#include <span>

namespace rdmaname {

namespace {

std::optional<unsigned> highest_slot_in(const std::vector<Setting>& settings) {
    std::optional<unsigned> highest;
    for (const auto& setting : settings)
        highest = std::max(highest, setting.gid_slot());
    return highest;
}

// A table has up to a thousand slots, with holes.
std::optional<std::vector<Gid>> read_gids(const Reader& reader, const std::string& port, Link link,
                                          const Facts& facts) {
    const auto needed = highest_slot_in(facts.settings);
    constexpr unsigned most_slots = 4096;
    std::vector<Gid> gids;
    bool routable = false;
    for (unsigned slot = 0; slot < (link == Link::infiniband ? 1 : most_slots) && (!routable || slot <= needed);
         slot++) {
        const std::string index = std::to_string(slot);
        const auto value = reader.attribute(port + "/gids/" + index);
        if (!value)
            return slot == 0 ? std::nullopt : std::optional{gids};
        if (value->find_first_not_of("0:") == std::string::npos)
            continue;
        const auto type = reader.attribute(port + "/gid_attrs/types/" + index);
        if (!type && link == Link::ethernet && !facts.system.live)
            return std::nullopt;
        gids.push_back({slot, *value, type == "RoCE v2"});
        // The advice for a wrong setting depends on whether there is an IPv4 address.
        routable = routable || (gids.back().routable() && (!needed || gids.back().is_ipv4()));
    }
    return gids;
}

} // namespace

void gather_ports(Reader& reader, Facts& facts) {
    reader.begin(Layer::port);
    for (auto& adapter : facts.adapters) {
        const std::string self = "/sys/class/infiniband/" + adapter.name;
        for (auto& port : adapter.is_hung() ? std::span<PortFacts>{} : adapter.ports) {
            const std::string path = fmt::format("{}/ports/{}", self, port.number);
            if (!port.active()) // "2: Polling"
                port.physical =
                    parse_number<unsigned>(reader.attribute(path + "/phys_state").value_or("").substr(0, 1));
            if (port.link != Link::infiniband || !port.active())
                port.gids = read_gids(reader, path, port.link, facts);
        }
    }
}

} // namespace rdmaname
