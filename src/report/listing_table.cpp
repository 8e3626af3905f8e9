#include "report/listing_table.h"

#include "model/text.h"
#include "report/terminal.h"

namespace rdmaname {

namespace {

std::vector<std::string> row_of(const ListedDevice& listed) {
    const Card& card = listed.device.card;
    const Details& details = listed.details;
    const bool lent = listed.device.presence == Presence::lent;
    return {listed.device.name,
            card.pci ? card.pci->str() : "",
            card.board_id,
            card.guid.str(),
            lent ? std::string{to_string(card.link)}
                 : details.by_port([](const Port& p) { return std::string{to_string(p.link)}; }),
            lent            ? "lent"
            : listed.waived ? "waived"
                            : details.by_port([](const Port& p) { return p.state; }),
            details.by_port([](const Port& p) { return p.netdev; }),
            card.numa_node ? std::to_string(*card.numa_node) : "",
            join(numbers_as_text(listed.gpus), ","),
            std::string{base_name(listed.rule)}};
}

} // namespace

std::string listing_table(const Listing& listing) {
    auto devices = listing.devices;
    devices.insert(devices.end(), listing.lent.begin(), listing.lent.end());
    std::ranges::stable_sort(devices, [](const ListedDevice& a, const ListedDevice& b) {
        return std::is_lt(pci_order(a.device.card, b.device.card));
    });
    std::vector<std::vector<std::string>> rows{
        {"NAME", "PCI", "BOARD_ID", "GUID", "LINK", "STATE", "NETDEV", "NUMA", "GPU", "RULE"}};
    std::ranges::transform(devices, std::back_inserter(rows), row_of);
    for (const auto& [name, pci, rule, waived] : listing.missing)
        rows.push_back({name, pci ? pci->str() : "", "", "", "", waived ? "waived" : "missing", "", "", "",
                        std::string{base_name(rule)}});
    if (listing.topology.gpus.empty())
        for (auto& row : rows)
            row.erase(row.end() - 2);
    return format_table(rows);
}

} // namespace rdmaname
