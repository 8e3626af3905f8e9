// The adapters, with their ports, their device nodes and their providers.
#include "admin/addresses.h"
#include "doctor/facts/sources.h"
#include "ports/list_devices.h"
#include "ports/selection.h"
#include "store/vpd_cache.h"
#include "system/failure.h"
#include "system/files.h"
#include "verdict/usability.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

namespace rdmaname {
namespace {

// Only netlink marks a sub-device. In sysfs it has no verbs node, and shares its function with a device that has one.
void mark_sub_devices(Reader& reader, Listing& listing) {
    std::set<std::string> with_node;
    for (const auto& node : reader.list(verbs_directory))
        with_node.insert(reader.attribute(verbs_directory + ("/" + node) + "/ibdev").value_or(""));
    for (auto& listed : listing.devices) {
        Device& device = listed.device;
        device.sub_device =
            !with_node.contains(device.name) && std::ranges::any_of(listing.devices, [&](const auto& other) {
                return same_address(other.device.card, device.card) && with_node.contains(other.device.name);
            });
    }
}

void note_what_was_not_copied(Reader& reader, Facts& facts) {
    if (facts.copy_lacks(pci_devices_directory))
        reader.cannot_check(not_in_copy(pci_devices_directory, "whether an adapter is without an RDMA device"));
    if (facts.copy_lacks(rdma_devices_directory) && facts.listing.devices.empty() &&
        is_loaded(reader, facts, "ib_core") != false) {
        reader.cannot_check(not_in_copy(rdma_devices_directory, "which RDMA devices there are"));
        facts.unchecked.insert(Layer::driver);
    }
}

// Used where netlink cannot be asked, as in a copy of a host.
void list_from_sysfs(Reader& reader, const Paths& paths, Facts& facts) {
    Listing& listing = facts.listing;
    listing.host.machine.dmi = read_dmi(paths, {azure_dmi_field});
    const std::size_t failures = reader.failures();
    for (const auto& name : reader.list(rdma_devices_directory))
        if (auto device = read_device(paths, name)) {
            device->card.internal = is_internal(paths, device->card);
            listing.devices.push_back({.device = std::move(*device), .first_name = name});
        }
    if (reader.failures() != failures)
        facts.unchecked.insert(Layer::driver);
    mark_sub_devices(reader, listing);
    note_what_was_not_copied(reader, facts);

    try {
        PciBus bus = read_pci_bus(paths, listing.host_at_boot().devices);
        listing.host.deviceless = std::move(bus.deviceless);
        for (const auto& address : bus.unread)
            reader.cannot_check("cannot read /sys/bus/pci/devices/" + address.str() + "/class");
    } catch (const Failure& failure) {
        reader.cannot_check(failure.what());
    }
}

void read_all_details(Reader& reader, const Paths& paths, Listing& listing) {
    if (paths.root.empty()) {
        add_details(paths, listing, all_details);
        add_ip_subnets(paths, listing);
        return;
    }
    for (auto& listed : listing.devices)
        try {
            listed.details = read_details(paths, listed.device, all_details);
        } catch (const Failure& failure) {
            reader.add_unread(failure.what());
        }
}

std::optional<NetworkDirect> read_network_direct(Reader& reader) {
    const std::string bus = "/sys/bus/vmbus/devices/";
    for (const auto& name : reader.list(bus)) {
        if (reader.attribute(bus + name + "/class_id") != "{8c2eaf3d-32a7-4b09-ab99-bd1f1c86b501}")
            continue;
        const std::size_t failures = reader.failures();
        const bool dapl = reader.exists("/etc/dat.conf") || reader.exists("/etc/rdma/dat.conf") ||
                          reader.exists("/usr/local/etc/dat.conf");
        return NetworkDirect{!read_link(reader.locate(bus + name) + "/driver").empty(),
                             dapl || failures == reader.failures() ? std::optional{dapl} : std::nullopt};
    }
    return std::nullopt;
}

// A table has up to a thousand slots, with holes, so reading stops as soon as the checks have enough.
std::optional<std::vector<Gid>> read_gids(const Reader& reader, const std::string& port, Link link,
                                          const Facts& facts) {
    std::optional<unsigned> needed; // the highest slot that a setting names
    for (const auto& setting : facts.settings)
        needed = std::max(needed, setting.gid_slot());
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

void add_device(const Reader& reader, const ListedDevice& listed, Facts& facts) {
    const std::string self = "/sys/class/infiniband/" + listed.device.name;
    Adapter& adapter = facts.adapters.emplace_back();
    adapter.listed = &listed;
    adapter.iwarp = reader.attribute(self + "/node_type").value_or("").starts_with("4:"); // "4: RNIC"
    if (listed.details.hung)
        adapter.verbs.reached = ProbeResult::Reached::no_answer;
    for (const auto& listed_port : listed.details.ports) {
        auto& port = adapter.ports.emplace_back(PortFacts{listed_port, role_of(facts.listing, listed, listed_port)});
        if (adapter.is_hung())
            continue;
        const std::string path = fmt::format("{}/ports/{}", self, port.number);
        if (!port.active()) // "2: Polling"
            port.physical = parse_number<unsigned>(reader.attribute(path + "/phys_state").value_or("").substr(0, 1));
        if (port.link != Link::infiniband || !port.active())
            port.gids = read_gids(reader, path, port.link, facts);
    }
}

DeviceNode read_node(Reader& reader, const std::string& name, const std::string& in_sysfs, const Facts& facts) {
    using State = DeviceNode::State;
    DeviceNode node;
    node.path = "/dev/infiniband/" + name;
    node.number = reader.attribute(in_sysfs + "/dev").value_or("");
    const bool live = facts.system.live;
    if (facts.copy_lacks(nodes_directory) && (!facts.system.container || reader.list("/dev").empty()))
        return node;

    const std::string path = reader.locate(node.path);
    struct stat status {};
    if (stat(path.c_str(), &status) < 0) {
        node.open_error = errno;
        node.state = errno == ENOENT || errno == ENOTDIR ? State::absent : State::unknown;
        return node;
    }
    const std::string number = fmt::format("{}:{}", major(status.st_rdev), minor(status.st_rdev));
    // A copy of a host has plain files in place of the nodes.
    const bool genuine = S_ISCHR(status.st_mode) ? number == node.number || node.number.empty() : !live;
    node.state = genuine ? State::present : State::other_file;
    node.mode = S_ISCHR(status.st_mode) ? status.st_mode & ALLPERMS : DEFFILEMODE;
    node.group = status.st_gid;
    if (genuine && live && number == node.number && !Fd{open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK)})
        node.open_error = errno;
    return node;
}

std::vector<std::string> provider_libraries(Reader& reader) {
    std::vector<std::string> directories{"/usr/lib64", "/usr/lib", "/usr/local/lib", "/usr/local/lib64"};
    for (const auto& name : reader.list("/usr/lib"))
        if (has_text(name, "-linux-"))
            directories.push_back("/usr/lib/" + name);
    std::vector<std::string> libraries;
    for (const auto& directory : directories)
        for (const auto& path : reader.files_in(directory + "/libibverbs", ".so"))
            if (reader.exists(path))
                libraries.emplace_back(base_name(path));
    return libraries;
}

std::optional<std::map<std::string, bool>> installed_providers(Reader& reader) {
    const std::size_t failures = reader.failures();
    const auto libraries = provider_libraries(reader);
    std::map<std::string, bool> providers;
    for (const auto& file : reader.files_in("/etc/libibverbs.d", ""))
        for_each_line(reader.bytes(file).value_or(""), [&](std::string_view line, std::size_t) {
            const auto words = words_of(line, shell_blanks);
            if (words.size() != 2 || words[0] != "driver" || providers.size() >= Reader::most_files)
                return;
            const std::string start = "lib" + std::string{words[1]} + "-rdmav";
            providers[std::string{words[1]}] =
                std::ranges::any_of(libraries, [&](const auto& name) { return name.starts_with(start); });
        });
    // Unless this is a whole root file system, an absent directory may just not have been copied.
    const bool can_tell =
        (!providers.empty() && !libraries.empty()) || reader.exists("/bin/sh") || reader.exists("/usr/bin/sh");
    return can_tell && reader.failures() == failures ? std::optional{providers} : std::nullopt;
}

} // namespace

void gather_adapters(Reader& reader, const Paths& paths, std::optional<Listing> named, Facts& facts) {
    reader.begin(Layer::hardware);
    if (!facts.system.has_sysfs) {
        reader.cannot_check("cannot see the hardware: there is no sysfs at /sys");
        return;
    }
    Listing& listing = facts.listing;
    if (named)
        listing = std::move(*named);
    else
        list_from_sysfs(reader, paths, facts);
    facts.network_direct = read_network_direct(reader);

    reader.begin(Layer::port);
    read_all_details(reader, paths, listing);
    for (const auto& device : listing.host.inaccessible)
        facts.inaccessible.push_back(
            {.device = device, .details = {read_port_links(paths, device)}, .first_name = device.name});
    facts.system.container = facts.system.container || !facts.inaccessible.empty();
    for (const auto* devices : {&listing.devices, &facts.inaccessible})
        for (const auto& listed : *devices)
            add_device(reader, listed, facts);
    for (const auto& finding : select_job_ports(listing).left_out)
        std::ranges::find(facts.adapters, finding.device, &Adapter::name)->left_out = finding;
    for (const auto& function : listing.host.deviceless)
        if (function.infiniband_class || driver_stack_of(function.pci_id))
            facts.adapters.emplace_back().function = &function;

    reader.begin(Layer::names);
    if (!facts.system.live && facts.has_device())
        reader.add_unread("names are checked against the rules and the record only on the running host");
    std::ranges::stable_sort(
        facts.adapters, [](const Adapter& a, const Adapter& b) { return a.pci() && (!b.pci() || a.pci() < b.pci()); });
}

// Only nodes that sysfs lists are opened, because opening any other would load a module. issm* is never opened,
// because holding it open announces a subnet manager.
void gather_nodes(Reader& reader, Facts& facts) {
    reader.begin(Layer::nodes);
    const std::string verbs = "/sys/class/infiniband_verbs/";
    for (const auto& name : reader.list(verbs)) {
        const std::string device = reader.attribute(verbs + name + "/ibdev").value_or("");
        for (auto& adapter : facts.adapters)
            if (adapter.has_device() && adapter.name() == device)
                adapter.node = read_node(reader, name, verbs + name, facts);
    }
    for (auto& adapter : facts.adapters)
        if (adapter.has_device() && facts.copy_lacks(verbs_directory))
            adapter.node.emplace();
    if (reader.exists("/sys/class/misc/rdma_cm"))
        facts.rdma_cm = read_node(reader, "rdma_cm", "/sys/class/misc/rdma_cm", facts);
}

void gather_providers(Reader& reader, const Paths& paths, const ProbeFunction& ask, Facts& facts) {
    reader.begin(Layer::provider);
    // With no uverbs entry there is nothing to ask, and asking would load ib_uverbs. At a node that does not open,
    // libibverbs waits five seconds for udev.
    std::vector<Adapter*> asked;
    std::vector<ProbeRequest> requests;
    for (auto& adapter : facts.adapters)
        if (ask && !adapter.is_hung() && adapter.node && adapter.node->open_error == 0) {
            asked.push_back(&adapter);
            requests.push_back({.name = adapter.name(), .try_rc = adapter.is_made_by(microsoft)});
        }
    const auto results = probe(requests, ask);
    for (std::size_t i = 0; i < results.size(); i++)
        asked[i]->verbs = results[i];
    for (auto& adapter : facts.adapters)
        if (adapter.is_hung() || adapter.verbs.reached == ProbeResult::Reached::leaving ||
            (adapter.card().driver == "erdma" && adapter.verbs.error == EPERM))
            adapter.unreachable = unusable(paths, {adapter.name()}, adapter.verbs);
    if (!ask || contains(results, ProbeResult::Reached::not_listed, &ProbeResult::reached))
        facts.providers = installed_providers(reader);
}

} // namespace rdmaname
