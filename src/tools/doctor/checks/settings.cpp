// Settings that name a device or a GID which is not here, or the wrong one.
#include "doctor/checks/checks.h"
#include "doctor/checks/device_lists.h"
#include "doctor/checks/remedies.h"
#include "doctor/checks/roles.h"

namespace rdmaname {
namespace {

using Entry = DeviceChoice::Entry;

// Without a value, the fix removes the setting.
Fix change_setting(const Setting& setting, const std::optional<std::string>& value) {
    const std::string assignment = setting.lead + setting.variable + "=" +
                                   (setting.shell_syntax ? shell_word(value.value_or("")) : value.value_or(""));
    if (!setting.place)
        return {"Change it here, and wherever it is set: a job script, a module file.",
                {value ? assignment : "unset " + setting.variable},
                false};

    const Place& place = *setting.place;
    if (setting.shares_line)
        return {value ? "On that line, make it " + setting.variable + "=" + shell_word(*value) + ", and log in again."
                      : "Take it off that line, and log in again."};
    const std::string edit = fmt::format("{}c{}", place.line, assignment);
    const bool at_login = setting.shell_syntax || place.file == "/etc/environment";
    return {
        std::string{value ? "Change" : "Remove"} + " the line" + (at_login ? ", and log in again." : ".") +
            (place.file == "/etc/nccl.conf"
                 ? " Where a boot service writes this file, as on Azure's images, change that too."
                 : ""),
        {value ? "sed -i --follow-symlinks " + shell_word(edit) + " " + shell_word(place.file) : comment_out(place)},
        place.file.starts_with("/etc/")};
}

bool may_be_unseen_netdev(const Facts& facts, const DeviceChoice& choice, const Entry& entry) {
    return facts.copy_lacks(netdevs_directory) && choice.variable->takes_netdevs && !entry.port &&
           !facts.device(entry.name) && DeviceName::parse(entry.name);
}

// Empty if the entry is valid.
std::string what_is_wrong(const Facts& facts, const DeviceChoice& choice, const Entry& entry) {
    bool accelerated = false;
    for (const auto& adapter : facts.adapters)
        if (choice.selects(entry, adapter)) {
            accelerated = is_accelerated_networking(facts, adapter);
            if (!accelerated || choice.excludes || !choice.picks_devices())
                return {};
        }
    if (accelerated)
        return "is the accelerated-networking VF";
    if (contains(facts.listing.in_other_netns, entry.name, &ListedDevice::name) ||
        (choice.variable->takes_netdevs && (facts.netdev(entry.name) || entry.name == "all")) ||
        may_be_unseen_netdev(facts, choice, entry))
        return {};
    return facts.device(entry.name) ? "has no such port" : "does not exist";
}

// The device that first appeared under the entry's name in this boot, and has been renamed since.
const Adapter* renamed_from(const Facts& facts, const Entry& entry) {
    return find_or_null(facts.adapters, [&](const Adapter& a) {
        return a.listed->first_name == entry.name && a.name() != entry.name && DeviceName::parse(a.name());
    });
}

std::vector<std::string> job_ports_and_interfaces(const Facts& facts, const DeviceChoice& choice) {
    auto entries = fabric_ports(facts);
    for (const auto& entry : choice.entries)
        if (choice.variable->takes_netdevs && !entry.port && facts.netdev(entry.name))
            entries.push_back(entry.name);
    return entries;
}

// A wrong list is replaced by all job ports and its interfaces, since a kernel name may mean another card in each boot.
// A list that excludes devices or carries values keeps the entries that still exist, under their current names.
std::optional<std::string> corrected(const Facts& facts, DeviceChoice choice) {
    const bool has_values = choice.variable->entries != ListOf::ports;
    const bool stays_as_it_is = choice.excludes || has_values;
    std::vector<std::string> entries;
    for (const auto& entry : choice.entries) {
        const bool right = what_is_wrong(facts, choice, entry).empty();
        const Adapter* renamed = right || !stays_as_it_is ? nullptr : renamed_from(facts, entry);
        if (right || renamed) {
            const std::string port = entry.port ? fmt::format(":{}", *entry.port) : "";
            entries.push_back((right ? entry.name : renamed->name()) +
                              (has_values ? entry.text.substr(entry.name.size()) : port));
        } else if (!stays_as_it_is) {
            entries = job_ports_and_interfaces(facts, choice);
            choice.lead = choice.by_prefix ? choice.variable->exact_mark : choice.lead;
            break;
        }
    }
    for (auto& entry : entries)
        entry = choice.variable->with_ports ? entry : entry.substr(0, entry.find(':'));
    return entries.empty() ? std::nullopt
                           : std::optional{choice.lead + join(entries, {&choice.variable->separator, 1})};
}

// One list of prefixes may serve several kinds of node, so some of them match nothing here.
bool is_sound_prefix_list(const Facts& facts, const DeviceChoice& choice) {
    const auto ports = fabric_ports(facts);
    return choice.by_prefix && !choice.excludes && !ports.empty() &&
           std::ranges::all_of(
               ports,
               [&](const std::string& port) { return choice.entry_for(*facts.device(split(port, ':').front())); }) &&
           std::ranges::none_of(facts.adapters, [&](const Adapter& a) {
               return a.has_device() && is_accelerated_networking(facts, a) && choice.entry_for(a);
           });
}

// Why a list of prefixes takes more than was meant; empty if it does not.
std::string why_too_broad(const Facts& facts, const DeviceChoice& choice) {
    std::map<Link, std::string> by_link;
    for (const auto& adapter : facts.adapters) {
        const Entry* entry = choice.entry_for(adapter);
        if (!adapter.has_device() || !entry)
            continue;
        const bool is_named = contains(choice.entries, adapter.name(), &Entry::name);
        const std::string taken = "takes " + printable(adapter.name()) + " by the prefix " + quote(entry->name);
        if (!is_named && is_inaccessible(facts, adapter))
            return taken + ", and this container cannot open that";
        if (!is_named && facts.device(entry->name))
            return taken + ", and not only the device of that name";
        for (const auto& port : adapter.ports)
            if (port.active() && !port.raw && entry->port.value_or(port.number) == port.number)
                by_link.emplace(port.link, printable(adapter.name()));
    }
    return by_link.contains(Link::infiniband) && by_link.contains(Link::ethernet)
               ? "mixes InfiniBand (" + by_link[Link::infiniband] + ") with Ethernet (" + by_link[Link::ethernet] + ")"
               : "";
}

// The list without its prefixes. Where it names devices in full, only those devices are kept.
std::optional<std::string> made_exact(const Facts& facts, const DeviceChoice& choice) {
    std::vector<std::string> ports = fabric_ports(facts);
    const auto is_named = [&](const std::string& port) {
        return contains(choice.entries, split(port, ':').front(), &Entry::name);
    };
    if (std::ranges::any_of(ports, is_named))
        std::erase_if(ports, std::not_fn(is_named));
    return ports.empty() ? std::nullopt : std::optional{std::string{choice.variable->exact_mark} + join(ports, ",")};
}

std::optional<Finding> check_interfaces(const Facts& facts, const Setting& setting, const DeviceChoice& choice) {
    if (choice.excludes || std::ranges::any_of(facts.netdevs, [&](const Netdev& n) { return choice.has(n.name); }))
        return std::nullopt;
    if (facts.copy_lacks(netdevs_directory))
        return unknown(not_in_copy(netdevs_directory, "whether there is an interface " + quote(setting.value)));
    return Finding{.code = Code::stale_setting,
                   .message = origin_of(setting) + " is " + quote(setting.value) + ", which matches no interface",
                   .fix = change_setting(setting, std::nullopt),
                   .why = "NCCL finds no socket interface, and fails as it starts. Without the setting, it picks one."};
}

// Checks the length and the syntax of a list whose devices all exist.
std::optional<Finding> check_form(const Facts& facts, const Setting& setting, const DeviceChoice& choice) {
    const DeviceVariable& variable = *choice.variable;
    if (variable.fails_past_most && choice.entries.size() > variable.most_entries)
        return Finding{.code = Code::stale_setting,
                       .message = fmt::format("{} has {} entries, and the library holds {}", origin_of(setting),
                                              choice.entries.size(), variable.most_entries),
                       .fix = {"Name only the ports that the job needs."},
                       .why = "The program aborts, or crashes, as it starts."};
    if (const auto excess = variable.exact_mark.empty() || choice.excludes ? "" : why_too_broad(facts, choice);
        !excess.empty())
        return Finding{
            .code = Code::stale_setting,
            .severity = Severity::warning,
            .message = origin_of(setting) + " " + excess,
            .fix = change_setting(setting, made_exact(facts, choice)),
            .why = "NCCL uses every device that the list takes, and hangs or fails on one that leads elsewhere."};
    for (const auto& entry : choice.entries) {
        if (may_be_unseen_netdev(facts, choice, entry))
            return unknown(not_in_copy(netdevs_directory, "whether there is an interface " + quote(entry.name)));
        if (variable.needs_ports && !entry.port && facts.device(entry.name) && !facts.netdev(entry.name))
            return Finding{.code = Code::stale_setting,
                           .severity = Severity::warning,
                           .message = origin_of(setting) + " names " + quote(entry.text) + " without a port",
                           .fix = {"Write the port too, as in " + printable(entry.name) + ":1."},
                           .why = "Releases before 2026 do not find a device by its name alone."};
    }
    return std::nullopt;
}

std::optional<Finding> check_list(const Facts& facts, const Setting& setting, const DeviceChoice& choice) {
    constexpr std::size_t most_named = 4;
    std::vector<std::string> wrong;
    for (const auto& entry : choice.entries)
        if (const auto what = what_is_wrong(facts, choice, entry); !what.empty() && wrong.size() <= most_named) {
            const Adapter* renamed = renamed_from(facts, entry);
            wrong.push_back(wrong.size() == most_named
                                ? "more"
                                : quote(entry.text) + ", which " + (renamed ? "is now " + renamed->name() : what));
        }
    if (wrong.empty() || is_sound_prefix_list(facts, choice))
        return check_form(facts, setting, choice);
    const auto value = corrected(facts, choice);
    Fix fix = change_setting(setting, value);
    if (choice.excludes && !value)
        fix = "Write the present name of the device that was meant; 'rdmaname list' shows the names.";
    else if (value && split(*value, choice.variable->separator).size() > choice.entries.size())
        fix.advice += " This gives all job ports, so take out any that was not meant.";
    return Finding{.code = Code::stale_setting,
                   .severity = error_if(!choice.excludes && choice.picks_devices()),
                   .message = origin_of(setting) + (choice.excludes ? " excludes " : " names ") + join(wrong, ", and "),
                   .fix = fix,
                   .why = !choice.picks_devices() ? "The value no longer applies to the device that was meant."
                          : choice.excludes       ? "The device that was meant is no longer kept from jobs."
                                            : "A job fails, or falls back on TCP or the wrong adapter without a word."};
}

// Whether the last device list of the library that reads this GID index leaves the adapter out.
bool is_left_out(const Facts& facts, const Setting& index, const Adapter& adapter) {
    const auto variable = find_variable(index.variable, &DeviceVariable::gid_index)->name;
    const auto list = std::find_if(facts.settings.rbegin(), facts.settings.rend(),
                                   [&](const Setting& s) { return s.variable == variable; });
    const auto choice = list == facts.settings.rend() ? std::nullopt : parse_choice(*list);
    return choice && choice->excludes == (choice->entry_for(adapter) != nullptr);
}

std::optional<Finding> check_gid_slot(const Setting& setting, unsigned slot, const Adapter& adapter,
                                      const PortFacts& port) {
    const std::string start =
        fmt::format("{} is {}, and that GID slot of {}", origin_of(setting), setting.value, adapter.label(port));
    const auto& gids = port.gids.value();
    const auto gid = std::ranges::find(gids, slot, &Gid::index);
    const Gid* routable = port.routable_gid();
    const bool only_ipv6 = routable && std::ranges::none_of(gids, &Gid::is_ipv4);
    const Fix fix = change_setting(setting, only_ipv6 ? std::optional{std::to_string(routable->index)} : std::nullopt);
    const std::string without_it =
        only_ipv6 ? " Without the setting, NCCL would look for an IPv4 address, and the port has none."
                  : " Without the setting, the library picks a GID itself.";
    if (gid == gids.end())
        return Finding{.code = Code::stale_setting,
                       .message = start + " is empty",
                       .fix = fix,
                       .why = "Connections fail as they are set up." + without_it};
    if (gid->routable() || !routable)
        return std::nullopt;
    return Finding{.code = Code::stale_setting,
                   .severity = Severity::warning,
                   .message = fmt::format("{}{}; the routable GID is in slot {}", start,
                                          gid->roce_v2 ? " is link-local" : " is RoCE v1", routable->index),
                   .fix = fix,
                   .why = "It reaches one segment at most." + without_it};
}

// Returns the most severe finding among the RoCE ports that the library would use.
std::optional<Finding> check_gid_setting(const Facts& facts, const Setting& setting, unsigned slot) {
    std::optional<Finding> gravest;
    for (const auto& adapter : facts.adapters)
        for (const auto& port : adapter.ports) {
            if (port.link != Link::ethernet || !port.active() || !port.gids || !is_for_jobs(facts, adapter, port) ||
                is_left_out(facts, setting, adapter))
                continue;
            if (auto finding = check_gid_slot(setting, slot, adapter, port);
                finding && (!gravest || finding->severity > gravest->severity))
                gravest = std::move(finding);
        }
    return gravest;
}

} // namespace

// Finds lists that name a missing or a wrong device.
Findings check_device_settings(const Facts& facts) {
    Findings findings;
    for (const auto& setting : facts.settings) {
        if (find_variable(setting.variable, &DeviceVariable::switch_off) && trim(setting.value) == "1")
            findings.push_back({.code = Code::stale_setting,
                                .severity = Severity::warning,
                                .message = origin_of(setting) + " is 1",
                                .fix = change_setting(setting, std::nullopt),
                                .why = "NCCL uses TCP, and no RDMA device."});
        if (const auto choice = parse_choice(setting))
            if (auto finding = (choice->variable->entries == ListOf::interfaces ? check_interfaces
                                                                                : check_list)(facts, setting, *choice))
                findings.push_back(std::move(*finding));
    }
    append(findings, facts.lost_names);
    return findings;
}

// A GID's slot moves as addresses come and go.
Findings check_gid_settings(const Facts& facts) {
    Findings findings;
    for (const auto& setting : facts.settings)
        if (const auto slot = setting.gid_slot())
            if (auto finding = check_gid_setting(facts, setting, *slot))
                findings.push_back(std::move(*finding));
    return findings;
}

} // namespace rdmaname
