#include "report/listing_table.h"

#include "model/text.h"
#include "report/terminal.h"

namespace rdmaname {

std::string listing_table(const Listing& listing) {
    std::vector<std::vector<std::string>> rows{
        {"NAME", "PCI", "BOARD_ID", "GUID", "LINK", "STATE", "NETDEV", "NUMA", "RULE"}};
    for (const auto& [device, details, rule, on_fabric_line, first_name] : listing.devices)
        rows.push_back({device.name, device.card.pci ? device.card.pci->str() : "", device.card.board_id,
                        device.card.guid.str(),
                        details.by_port([](const Port& p) { return std::string{to_string(p.link)}; }),
                        details.by_port([](const Port& p) { return p.state; }),
                        details.by_port([](const Port& p) { return p.netdev; }),
                        details.numa_node ? std::to_string(*details.numa_node) : "", std::string{base_name(rule)}});
    return format_table(rows);
}

} // namespace rdmaname
