#include "fleet/machine_types.h"

#include "jobs/device_roles.h"
#include "system/failure.h"

namespace rdmaname {
namespace {

// Azure's Ethernet adapter has a different address on each VM, and is absent at times.
bool identifies_the_type(const Device& device, const Listing& listing) {
    return !device.sub_device && (device.card.link == Link::infiniband || !is_azure(listing.host.machine.dmi));
}

std::vector<ListedDevice*> identifying_devices(Listing& listing) {
    std::vector<ListedDevice*> devices;
    for (auto* list : {&listing.devices, &listing.in_other_netns})
        for (auto& listed : *list)
            if (const Kind kind = listed.device.card.kind; identifies_the_type(listed.device, listing) &&
                                                           kind != Kind::software &&
                                                           (kind == Kind::physical || listing.is_on_eswitch(listed)))
                devices.push_back(&listed);
    std::ranges::stable_sort(devices, [](auto* a, auto* b) {
        return std::tie(a->device.card.pci, a->device.card.sf) < std::tie(b->device.card.pci, b->device.card.sf);
    });
    return devices;
}

std::string signature_of(const Listing& listing, const std::vector<ListedDevice*>& devices, DrawnAddresses drawn) {
    const Machine& machine = listing.host.machine;
    const auto unless_drawn = [&](const std::optional<PciAddress>& pci, const std::string& place) {
        return drawn == DrawnAddresses::ignore && pci && is_drawn_anew(*pci, machine) ? "" : place;
    };
    std::multiset<std::string> facts{fmt::format("{} {}", machine.cpus.value_or(0), is_azure(machine.dmi))};
    for (const std::string field : type_dmi_fields)
        facts.insert(field + " " + (machine.dmi.contains(field) ? machine.dmi.at(field) : ""));
    for (const auto& gpu : listing.host.topology.gpus)
        facts.insert(fmt::format("{} {} {}", unless_drawn(gpu.pci, devpath_of(gpu.path)), gpu.pci_id,
                                 gpu.numa_node.value_or(0)));
    for (const ListedDevice* listed : devices) {
        const Card& card = listed->device.card;
        const std::string name = listed->rule.empty() || listed->by_shipped_rule ? "" : listed->device.name;
        facts.insert(fmt::format("{} {} {} {} {} {}",
                                 unless_drawn(card.pci, listed->device.parent + card.place() + name), card.pci_id,
                                 card.board_id, to_string(card.link), card.numa_node.value_or(0), card.internal));
    }
    for (const auto& rule : listing.rules.value_or(std::vector<ListedRule>{}))
        if (!rule.shipped)
            facts.insert(rule.text);
    return join({facts.begin(), facts.end()}, "\n");
}

class TypeSorter {
public:
    explicit TypeSorter(DrawnAddresses drawn) : drawn_{drawn} {}

    // Returns a number for the node's type and cabling.
    std::size_t add(Listing& listing) {
        const auto devices = identifying_devices(listing);
        const auto [found, is_new] = positions_.try_emplace(signature_of(listing, devices, drawn_), types_.size());
        if (is_new && types_.size() == MachineTypes::most)
            throw TooManyTypes{};
        if (is_new)
            types_.push_back({found->first, listing});
        std::set<std::size_t> unlinked;
        for (std::size_t d = 0; d < devices.size(); d++)
            if (!has_link(devices[d]))
                unlinked.insert(d);
        const auto [cabling, is_another] = cablings_[found->second].try_emplace(unlinked, cabling_count_);
        cabling_count_ += is_another ? 1 : 0;
        return cabling->second;
    }

    std::vector<MachineType> finish(const std::vector<FleetNode>& nodes) && {
        std::vector<std::vector<std::string>> names(cabling_count_);
        for (const auto& node : nodes)
            names[node.type].push_back(node.name);
        for (const auto& [t, cablings] : cablings_) {
            const auto votes = [&](const auto& c) { return std::pair{names[c.second].size(), -std::ssize(c.first)}; };
            const auto& usual = std::ranges::max_element(cablings, {}, votes)->first;
            const auto devices = identifying_devices(types_[t].listing);
            for (std::size_t d = 0; d < devices.size(); d++)
                for (auto& port : devices[d]->details.ports)
                    port.state = usual.contains(d) ? PortState::down : PortState::active;
            for (const auto& [unlinked, number] : cablings) {
                append(types_[t].nodes, names[number]);
                for (const std::size_t d : unlinked)
                    if (d < devices.size() && !usual.contains(d) && !std::ranges::includes(unlinked, usual))
                        append(types_[t].recabled[devices[d]->device.name], names[number]);
            }
        }
        std::erase_if(types_, [](const MachineType& type) { return type.nodes.empty(); });
        std::ranges::stable_sort(types_, std::greater{}, [](const MachineType& type) {
            return std::tuple{type.nodes.size(), type.listing.devices.size() + type.listing.host.topology.gpus.size(),
                              std::string_view{type.signature}};
        });
        return std::move(types_);
    }

    // This is not a Failure, because Collection would catch that and only skip one file.
    struct TooManyTypes : std::runtime_error {
        TooManyTypes()
            : std::runtime_error{fmt::format(
                  "the listings are of more than {} types of machine. If their PCI addresses differ from node to "
                  "node, count the adapters with {{n}}, as the recipes show",
                  MachineTypes::most)} {}
    };

private:
    DrawnAddresses drawn_;
    std::unordered_map<std::string, std::size_t> positions_;
    std::vector<MachineType> types_;
    std::map<std::size_t, std::map<std::set<std::size_t>, std::size_t>> cablings_; // by type and devices with no link
    std::size_t cabling_count_ = 0;
};

} // namespace

bool is_hyperv(const Machine& machine) {
    return is_azure(machine.dmi) || contains(machine.dmi, Dmi::value_type{"product_name", "Virtual Machine"});
}

// Only Azure's InfiniBand cards have fixed domains. A card on bus 0 of a high domain shows Hyper-V even without DMI.
bool is_drawn_anew(const PciAddress& address, const Machine& machine) {
    return address.bus == 0 && (address.domain > 0x108 || (address.domain < 0x101 && is_hyperv(machine)));
}

MachineTypes read_machine_types(const std::vector<std::string>& paths, DrawnAddresses drawn) {
    TypeSorter sorter{drawn};
    Collection collection{[&](Listing& listing) { return sorter.add(listing); }};
    for (const auto& path : paths)
        collection.add_path(path);
    Fleet fleet = std::move(collection).finish();
    if (fleet.nodes.empty())
        throw Failure{"there is no output of 'rdmaname list --json' in " + printable(list_in_words(paths, "or")) +
                      (fleet.lost.empty() ? "" : ": " + printable(fleet.lost.front().why))};
    return {std::move(sorter).finish(fleet.nodes), std::move(fleet.lost)};
}

} // namespace rdmaname
