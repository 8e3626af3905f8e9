#include "ports/selection.h"

#include "model/text.h"
#include "ports/job_ports.h"
#include "verdict/usability.h"

namespace rdmaname {
namespace {

void add_ports_down(Selection& selection, const ListedDevice& listed, const std::vector<unsigned>& chosen) {
    const std::string& name = listed.device.name;
    const auto add = [&](const std::string& message, const Fix& fix) {
        selection.ports_down.push_back({Code::port_down, Severity::error, name, message, fix});
    };
    if (listed.details.hung)
        add("the firmware of " + name + " does not answer", recover_firmware(listed.device.card));
    for (const auto& port : listed.details.ports) {
        if (!contains(chosen, port.number) || !port.has_state() || (port.active() && !port.lacks_address))
            continue;
        const std::string which = fmt::format("{}:{} ({})", name, port.number, listed.device.card.place());
        if (port.lacks_address)
            selection.ports_down.push_back({Code::no_gid, Severity::warning, name,
                                            which + " has no IP address, so it reaches one Ethernet segment at most",
                                            "Give its network interface an address; 'rdmaname doctor' shows how."});
        else if (port.down() && port.link == Link::ethernet && listed.device.card.parent())
            add(which + " is down", "Bring its network interface up, and in switchdev mode its representor too.");
        else if (port.down())
            add(which + " has no link", port.link == Link::infiniband
                                            ? "Check the cable and the switch. A link can take a minute after the boot."
                                            : "Check the cable and the switch, and that its network interface is up.");
        else
            add(which + " is not active: it has a link, and is still in state " + to_string(port.state),
                "No subnet manager has configured it yet; see 'rdmaname doctor'.");
    }
}

// For a device whose own ports carry no RDMA.
void judge_raw_device(Selection& selection, const Listing& listing, const ListedDevice& listed) {
    const std::string& name = listed.device.name;
    const auto children = listing.children_of(listed);
    const auto is_chosen = [&](const ListedDevice* child) { return selection.find(child->name()); };
    if (listed.details.is_switchdev() && std::ranges::any_of(children, is_chosen)) {
        selection.eswitches.insert(name);
        for (const auto& port : listed.details.wired_ports())
            if (port.has_state() && !port.active())
                selection.ports_down.push_back(
                    {Code::port_down, Severity::warning, name,
                     fmt::format("the uplink {}:{} ({}) has no link", printable(name), port.number,
                                 printable(port.netdev)),
                     "Check the cable and the switch, and that its network interface is up."});
    } else if (listed.on_fabric_rule) {
        // A rule for a whole card also matches the function that its VFs are on.
        const PortRole role = role_of(listing, listed, listed.details.ports.back());
        selection.left_out.push_back(
            {Code::port_down, error_if(role == PortRole::without_roce), name,
             printable(name) + " matches a 'fabric' rule, and is left out: it is " + why_unused(role),
             role == PortRole::switchdev ? Fix{switchdev_advice(!children.empty())} : enable_roce(listed.device.card)});
        selection.ports_down.push_back(selection.left_out.back());
    }
}

// The likeliest reason comes first: a device that looks fit for jobs, and is not.
std::string why_no_job_port(const Listing& listing) {
    const auto is_there = [&](PortRole role) {
        return std::ranges::any_of(listing.devices, [&](const ListedDevice& listed) {
            return !listed.details.ports.empty() && role_of(listing, listed, listed.details.ports.back()) == role;
        });
    };
    const bool has_children =
        std::ranges::any_of(listing.devices, [&](const ListedDevice& l) { return listing.is_on_eswitch(l); });
    if (has_children || (is_there(PortRole::switchdev) && !is_there(PortRole::candidate)))
        return "there is no port for jobs. " + switchdev_advice(has_children);
    if (is_there(PortRole::waived))
        return "there is no port for jobs but those that are waived";
    if (!listing.in_other_netns.empty())
        return "there is no port for jobs here, and " + count_of(listing.in_other_netns.size(), "device") +
               " in other network namespaces";
    if (listing.has_fabric_rule)
        return "no device that jobs can use matches a 'fabric' rule";
    return std::string{"there is no InfiniBand port for jobs"} +
           (is_there(PortRole::internal) ? ", only links to this machine's NVSwitches" : "") +
           "; name the devices, or add 'fabric' to their rules";
}

} // namespace

std::vector<std::string> Selection::ports() const {
    std::vector<std::string> list;
    for (const auto& item : chosen)
        for (const unsigned port : item.ports)
            list.push_back(fmt::format("{}:{}", item.name, port));
    return list;
}

std::set<std::string> Selection::names() const {
    const auto list = devices();
    return {list.begin(), list.end()};
}

Selection Selection::narrowed_to(const std::set<std::string>& kept) const {
    Selection narrow = *this;
    for (const auto& item : chosen)
        if (!kept.contains(item.name))
            narrow.others.push_back(item.name);
    std::erase_if(narrow.chosen, [&](const Item& item) { return !kept.contains(item.name); });
    std::erase_if(narrow.ports_down, [&](const Finding& f) { return find(f.device) && !kept.contains(f.device); });
    return narrow;
}

Selection select_by(const Listing& listing, const PortFilter& test) {
    Selection selection;
    selection.others = mapped(listing.in_other_netns, &ListedDevice::name);
    for (const auto& listed : listing.devices) {
        Selection::Item item{listed.device.name, {}};
        for (const auto& port : listed.details.ports)
            if (!listed.device.sub_device && test(listed, port))
                item.ports.push_back(port.number);
        // Other characters are list syntax to some consumer, or to the shell.
        if (const auto problem = DeviceName::problem(item.name); problem && !item.ports.empty()) {
            selection.warnings.push_back(quote(item.name) + " is left out: the name " + *problem);
            item.ports.clear();
        }
        if (item.ports.empty()) {
            selection.others.push_back(item.name);
        } else {
            add_ports_down(selection, listed, item.ports);
            if (listed.device.card.driver == "efa")
                selection.efa.insert(item.name);
            selection.chosen.push_back(std::move(item));
        }
    }
    std::ranges::sort(selection.chosen, natural_less, &Selection::Item::name);
    return selection;
}

Selection select_job_ports(const Listing& listing) {
    Selection selection = select_by(listing, [&](const ListedDevice& listed, const Port& port) {
        return role_of(listing, listed, port) == PortRole::job;
    });
    for (const auto& listed : listing.devices)
        if (!listed.details.ports.empty() && listed.details.ports.back().raw && !listed.waived)
            judge_raw_device(selection, listing, listed);
    if (selection.chosen.empty())
        selection.why_empty = why_no_job_port(listing);
    return selection;
}

} // namespace rdmaname
