#include "report/listing_report.h"

#include "model/text.h"
#include "report/terminal.h"

namespace rdmaname {
namespace {

std::vector<std::string> row_of(const ListedDevice& listed) {
    const Card& card = listed.device.card;
    const Details& details = listed.details;
    const bool in_other_netns = listed.device.presence == Presence::in_other_netns;
    return {listed.device.name,
            card.pci ? card.pci->str() : "",
            card.board_id,
            card.guid.str(),
            in_other_netns ? std::string{to_string(card.link)}
                           : details.by_port([](const Port& p) { return std::string{to_string(p.link)}; }),
            in_other_netns  ? "lent"
            : listed.waived ? "waived"
                            : details.by_port([](const Port& p) { return to_string(p.state); }),
            details.by_port([](const Port& p) { return p.netdev; }),
            card.numa_node ? std::to_string(*card.numa_node) : "",
            join(numbers_as_text(listed.gpus), ","),
            std::string{base_name(listed.rule)}};
}

using Leaves = std::multimap<std::optional<PciAddress>, std::string>;
using Branches = std::map<std::string, Leaves>;

class TreeDrawing {
public:
    void add(const PciEndpoint& endpoint, const std::string& text) {
        const PciAddress& top = endpoint.path.front();
        const std::string branch = endpoint.path.size() > 1
                                       ? "root port " + top.str()
                                       : fmt::format("root bus {:04x}:{:02x}", top.domain, top.bus);
        nodes_[endpoint.numa_node][branch].emplace(endpoint.pci, endpoint.pci.str() + "  " + printable(text));
    }

    void add_unplaced(const std::string& branch, const std::string& text) {
        nodes_[std::nullopt][branch].emplace(std::nullopt, printable(text));
    }

    std::string str() const {
        std::string text;
        for (const auto& [node, branches] : nodes_) {
            text += node ? fmt::format("NUMA node {}\n", *node) : "No NUMA node\n";
            for (const auto& branch : branches) {
                const bool is_last = &branch == &*branches.rbegin();
                text += (is_last ? "`- " : "|- ") + branch.first + "\n";
                for (const auto& leaf : branch.second)
                    text += std::string{is_last ? "   " : "|  "} + (&leaf == &*branch.second.rbegin() ? "`- " : "|- ") +
                            leaf.second + "\n";
            }
        }
        return text;
    }

private:
    std::map<std::optional<unsigned>, Branches> nodes_;
};

std::string adapter_in_words(const ListedDevice& listed, const Topology& topology) {
    const Card& card = listed.device.card;
    std::string text = listed.device.name + (listed.device.sub_device ? ", a sub-device" : "") +
                       (listed.device.presence == Presence::in_other_netns ? ", in another network namespace" : "");
    if (listed.gpus.empty())
        return text;
    const DataDirect* tie = topology.data_direct_of(card.physfn.value_or(card.pci.value()));
    const bool by_dma = tie && tie->dma_function && !listed.gpu_basis.starts_with("serves=");
    return text + " serves GPU " + list_in_words(numbers_as_text(listed.gpus)) + ", by " +
           (by_dma ? "Data Direct and " : "") + listed.gpu_basis;
}

} // namespace

std::string listing_table(const Listing& listing) {
    auto devices = listing.devices;
    append(devices, listing.in_other_netns);
    std::ranges::stable_sort(devices, [](const ListedDevice& a, const ListedDevice& b) {
        return std::is_lt(pci_order(a.device.card, b.device.card));
    });
    std::vector<std::vector<std::string>> rows{
        {"NAME", "PCI", "BOARD_ID", "GUID", "LINK", "STATE", "NETDEV", "NUMA", "GPU", "RULE"}};
    std::ranges::transform(devices, std::back_inserter(rows), row_of);
    for (const auto& [name, pci, rule, waived] : listing.missing)
        rows.push_back({name, pci ? pci->str() : "", "", "", "", waived ? "waived" : "missing", "", "", "",
                        std::string{base_name(rule)}});
    if (listing.host.topology.gpus.empty())
        for (auto& row : rows)
            row.erase(row.end() - 2);
    return format_table(rows);
}

std::string listing_tree(const Listing& listing) {
    const Topology& topology = listing.host.topology;
    TreeDrawing drawing;
    for (std::size_t gpu = 0; gpu < topology.gpus.size(); gpu++)
        drawing.add(topology.gpus[gpu], fmt::format("GPU {}", gpu));
    for (const auto& tie : topology.data_direct)
        if (tie.dma_function)
            drawing.add(*tie.dma_function, "the DMA function of " + tie.card.str());
    for (const ListedDevice* listed : listing.present())
        if (listed->device.card.pci)
            drawing.add(listed->device.endpoint(), adapter_in_words(*listed, topology));
        else
            drawing.add_unplaced("software", listed->name());
    for (const auto& device : listing.missing)
        drawing.add_unplaced(device.waived ? "waived" : "missing",
                             (device.pci ? device.pci->str() + "  " : "") + device.name);
    return drawing.str();
}

} // namespace rdmaname
