#include "report/listing_file.h"

#include "model/text.h"
#include "rules/decode.h"
#include "rules/syntax.h"
#include "store/json.h"

namespace rdmaname {
// These are outside the unnamed namespace, so that JsonReader and JsonWriter find them by argument-dependent lookup.

template <Is<Port> T>
void json_members(auto& io, T& port) {
    std::string state = to_string(port.state);
    io("port", port.number);
    io.optional("link", port.link);
    io.nullable("state", state);
    io.nullable("netdev", port.netdev);
    io.derived("pkey", telling_key(port.pkeys));
    io.optional("pkeys", port.pkeys);
    io.optional("raw", port.raw);
    io.optional("uplink", port.uplink);
    io.nullable("rate", port.rate);
    io.nullable("subnet_prefix", port.subnet_prefix);
    io.nullable("ip_subnet", port.ip_subnet);
    if constexpr (!std::is_const_v<T>)
        port.state = parse_port_state(state);
}

template <Is<ListedDevice> T>
void json_members(auto& io, T& listed) {
    auto& details = listed.details;
    const Port first = details.ports.empty() ? Port{} : details.wired_ports().front();
    PciPath path = listed.device.card.pci ? listed.device.endpoint().path : PciPath{};
    std::optional<unsigned> gpu = listed.gpus.empty() ? std::nullopt : std::optional{listed.gpus.front()};
    io("name", listed.device.name);
    json_members(io, listed.device.card);
    io.optional("sub_device", listed.device.sub_device);
    io.derived("state", text_or_null(to_string(first.state)));
    io.derived("netdev", text_or_null(first.netdev));
    io.derived("pkey", telling_key(first.pkeys));
    io.optional("path", path);
    io.optional("gpu", gpu);
    io.derived("serves", listed.gpus);
    io.derived("gpu_basis", text_or_null(listed.gpu_basis));
    io.optional("fabric", listed.on_fabric_rule);
    io.optional("shipped_rule", listed.by_shipped_rule);
    io.optional("pcie_width", details.pcie_width);
    io.derived("waived", listed.waived);
    io.nullable("firmware", details.firmware);
    io.nullable("rule", listed.rule);
    io.optional("ports", details.ports);
    if constexpr (!std::is_const_v<T>) {
        listed.device.parent = devpath_of(path);
        listed.gpus = gpu ? std::vector{*gpu} : std::vector<unsigned>{};
    }
}

void json_members(auto& io, Is<PciFunction> auto& function) {
    io("pci", function.pci);
    io("pci_id", function.pci_id);
    io.nullable("driver", function.driver);
    io("infiniband_class", function.infiniband_class);
    io("bonded", function.bonded);
    io.optional("ethernet_class", function.ethernet_class);
    io.optional("beside_switchdev", function.beside_switchdev);
}

void json_members(auto& io, Is<DataDirect> auto& tie) {
    io("card", tie.card);
    io.optional("dma_function", tie.dma_function);
    io.nullable("doubt", tie.doubt);
}

void json_members(auto& io, Is<MissingDevice> auto& device) {
    io.nullable("name", device.name);
    io.optional("pci", device.pci);
    io.optional("rule", device.rule);
}

void json_members(auto& io, Is<ListedRule> auto& rule) {
    io("rule", rule.origin);
    io("text", rule.text);
    io("shipped", rule.shipped);
    io("waived", rule.waived);
}

namespace {

void listing_members(auto& io, Is<Listing> auto& listing, std::vector<MissingDevice>& missing,
                     std::vector<MissingDevice>& waived) {
    io.derived("version", document_version);
    io.optional("host", listing.host_name);
    io.nullable("machine", listing.machine_type);
    io.optional("cpus", listing.host.machine.cpus);
    io.optional("dmi", listing.host.machine.dmi);
    io("devices", listing.devices);
    io.optional("lent", listing.in_other_netns);
    io.optional("missing", missing);
    io.optional("waived", waived);
    io.optional("rules", listing.rules);
    io.optional("gpus", listing.host.topology.gpus);
    io.optional("data_direct", listing.host.topology.data_direct);
    io.optional("idle_functions", listing.host.deviceless);
}

// Decoding would spoil a curly quote inside a string, so it is only for what is not JSON as it stands.
ParsedJson parse_saved_json(std::string_view bytes) {
    try {
        if (!has_text(bytes, {"\0", 1})) // the library would take a NUL for the end
            return parse_json(bytes);
    } catch (const BadJson&) {
    }
    try {
        return parse_json(decode_text(bytes));
    } catch (const SyntaxError& error) {
        throw BadJson{error.what()};
    }
}

} // namespace

std::vector<ListedRule> rules_in_use(const Rules& rules, const Plan& plan, const Machine& machine) {
    std::map<const Rule*, bool> has_waiver;
    for (const auto& slot : plan.state.slots)
        has_waiver[slot.rule] |= slot.is_absent() && slot.waiver.has_value();
    for (const auto& shortfall : plan.shortfalls)
        has_waiver[shortfall.rule] |= shortfall.is_waived;
    std::vector<ListedRule> listed;
    for (const auto& rule : rules.list) {
        const bool may_come = rule.optional || rule.name.keeps() || rule.name.uses(Placeholder::Source::parent);
        if (has_waiver.contains(&rule) || (may_come && !rule.shipped && !rule.is_inapplicable(machine)))
            listed.push_back({rule.id.str(), rule.as_written(), rule.shipped, has_waiver[&rule]});
    }
    return listed;
}

Json port_json(const Port& port) {
    return json_of(port);
}

std::string listing_json(const Listing& listing) {
    std::vector<MissingDevice> missing;
    std::vector<MissingDevice> waived;
    for (const auto& device : listing.missing)
        (device.waived ? waived : missing).push_back(device);
    JsonWriter json;
    listing_members(json, listing, missing, waived);
    const Host& host = listing.host;
    for (std::size_t f = 0; f < host.deviceless.size(); f++)
        if (const auto* endpoint = find_or_null(host.topology.deviceless, host.deviceless[f].pci, &PciEndpoint::pci))
            json.object["idle_functions"][f].update(json_of(*endpoint));
    return format_json(json.object);
}

Listing read_listing(std::string_view bytes) {
    if (bytes.size() > largest_listing)
        throw BadJson{fmt::format("it is larger than {} MiB", largest_listing >> 20)};
    const ParsedJson document = parse_saved_json(bytes);
    const JsonReader json{document};
    if (json.has("version") && json.get<unsigned>("version") > document_version)
        throw BadJson{fmt::format("its version, {}, is newer than this program", json.get<unsigned>("version"))};
    Listing listing;
    std::vector<MissingDevice> waived;
    listing_members(json, listing, listing.missing, waived);
    for (const auto& device : waived)
        listing.missing.push_back({device.name, device.pci, device.rule, true});

    Host& host = listing.host;
    std::ranges::sort(host.topology.gpus, {}, &PciEndpoint::pci);
    const auto deviceless = json.items("idle_functions");
    for (std::size_t f = 0; f < deviceless.size(); f++)
        if (deviceless[f].has("path")) {
            json_members(deviceless[f], host.topology.deviceless.emplace_back());
            host.topology.deviceless.back().link = host.deviceless[f].link();
        }
    std::set<std::string> names;
    for (auto* list : {&listing.devices, &listing.in_other_netns})
        for (auto& listed : *list) {
            listed.device.index = static_cast<std::uint32_t>(names.size());
            if (!names.insert(listed.device.name).second)
                throw BadJson{"two devices are called " + quote(listed.device.name)};
            (list == &listing.in_other_netns ? host.in_other_netns : host.devices).push_back(listed.device);
        }
    listing.has_fabric_rule = std::ranges::any_of(listing.devices, &ListedDevice::on_fabric_rule);
    return listing;
}

} // namespace rdmaname
