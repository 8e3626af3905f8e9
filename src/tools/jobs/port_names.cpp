#include "jobs/port_names.h"

#include "model/text.h"
#include "ports/job_ports.h"

namespace rdmaname {
namespace {

bool glob_selects(const std::string& text, const Listing& listing, const ListedDevice& listed, const Port& port) {
    const PortGlob glob{text};
    const PortRequest request = has_wildcard(text) ? PortRequest::by_glob
                                : glob.port        ? PortRequest::by_port_name
                                                   : PortRequest::by_device_name;
    return glob.matches(listed.device.name, port.number) && is_given_on_request(listing, listed, port, request);
}

} // namespace

std::optional<PortName> PortName::parse(std::string_view text) {
    const PortGlob glob{text};
    const auto port = glob.port ? parse_number<unsigned>(*glob.port) : std::nullopt;
    if (glob.device.empty() || (glob.port && !port))
        return std::nullopt;
    return PortName{glob.device, port};
}

PortGlob::PortGlob(std::string_view text) : device{split_outside_brackets(text, ':').front()} {
    if (device.size() < text.size())
        port = text.substr(device.size() + 1);
}

bool PortGlob::matches(const std::string& name, unsigned number) const {
    return glob_matches(device, name) && (!port || glob_matches(*port, std::to_string(number)));
}

Selection select_ports(const Listing& listing, const std::vector<std::string>& globs) {
    if (globs.empty())
        return select_job_ports(listing);
    std::set<std::string> used;
    Selection selection = select_by(listing, [&](const ListedDevice& listed, const Port& port) {
        bool selected = false;
        for (const auto& glob : globs)
            if (glob_selects(glob, listing, listed, port)) {
                used.insert(glob);
                selected = true;
            }
        return selected;
    });
    for (const auto& glob : globs)
        if (!used.contains(glob) && !selection.chosen.empty())
            selection.unmatched.push_back(glob);
    for (const auto& listed : listing.devices)
        if (listed.details.is_switchdev() && selection.find(listed.name()))
            selection.warnings.push_back(listed.device.name + " is " + why_unused(PortRole::switchdev) + ". " +
                                         switchdev_advice(!listing.children_of(listed).empty()));
    selection.why_empty = "no device matches " + quote(join(globs, " "));
    return selection;
}

} // namespace rdmaname
