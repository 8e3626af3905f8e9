#include "report/selection.h"

#include "model/device_name.h"
#include "model/text.h"

#include <functional>

namespace rdmaname {

namespace {

using Test = std::function<bool(const ListedDevice&, const Port&)>;

bool glob_selects(const std::string& glob, const ListedDevice& listed, const Port& port) {
    return glob_matches(glob, listed.device.name) ||
           glob_matches(glob, listed.device.name + ":" + std::to_string(port.number));
}

Selection select_by(const Listing& listing, const Test& test) {
    Selection selection;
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
        if (item.ports.empty())
            selection.others.push_back(item.name);
        else
            selection.chosen.push_back(std::move(item));
    }
    std::sort(selection.chosen.begin(), selection.chosen.end(),
              [](const auto& a, const auto& b) { return natural_less(a.name, b.name); });
    return selection;
}

Selection select_by_globs(const Listing& listing, const std::vector<std::string>& globs) {
    std::set<std::string> used;
    Selection selection = select_by(listing, [&](const ListedDevice& listed, const Port& port) {
        bool selected = false;
        for (const auto& glob : globs)
            if (glob_selects(glob, listed, port)) {
                used.insert(glob);
                selected = true;
            }
        return selected;
    });
    for (const auto& glob : globs)
        if (!used.contains(glob) && !selection.chosen.empty())
            selection.warnings.push_back("no device matches " + quote(glob));
    selection.why_empty = "no device matches " + quote(join(globs, " "));
    return selection;
}

} // namespace

Selection select_ports(const Listing& listing, const Rules& rules, const std::vector<std::string>& globs) {
    if (!globs.empty())
        return select_by_globs(listing, globs);

    std::set<std::string> fabric_lines;
    for (const auto& rule : rules.lines)
        if (rule.fabric && !rule.inert(listing.dmi))
            fabric_lines.insert(rule.origin);
    Selection selection = select_by(listing, [&](const ListedDevice& listed, const Port& port) {
        return fabric_lines.empty() ? port.link == Link::infiniband : fabric_lines.contains(listed.rule);
    });
    selection.why_empty = fabric_lines.empty()
                              ? "there is no InfiniBand port; name the devices, or mark their lines 'fabric'"
                              : "no device matches a 'fabric' line";
    return selection;
}

} // namespace rdmaname
