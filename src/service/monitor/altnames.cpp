#include "monitor/altnames.h"

#include "monitor/process.h"
#include "ports/sysfs_ports.h"
#include "store/fields.h"
#include "system/files.h"
#include "system/log.h"

#include <cstring>

namespace rdmaname {
namespace {

// A LAG member has no device of its own, and still has its name and its interface.
bool has_final_name(const Slot& slot) {
    return slot.settled && slot.assignment &&
           (slot.device.listed() ? slot.has_assigned_name()
                                 : slot.device.presence == Presence::lag_member && !slot.assignment->keeps());
}

std::vector<Altname> wanted_altnames(const Paths& paths, Kernel& kernel, const State& state) {
    std::vector<Altname> wanted;
    for (const auto& slot : state.slots) {
        if (!has_final_name(slot) || !slot.assignment->altname)
            continue;
        const std::string& device = slot.device.listed() ? slot.device.name : slot.assignment->name;
        for (unsigned port = 1; const auto& netdev : read_own_interfaces(paths, slot.device)) {
            const std::string name = port == 1 ? device : fmt::format("{}p{}", device, port);
            port++;
            if (const auto interface = netdev.empty() || netdev == name ? std::nullopt : kernel.find_interface(netdev))
                wanted.push_back({name, device, *interface, netdev});
        }
    }
    return wanted;
}

// An Ethernet interface outlives its RDMA device, and must not lose its addresses while the driver reloads.
bool waits_for_its_device(const Altname& altname, const State& state) {
    const auto is_away = [&](const Slot& t) {
        return t.assignment && t.assignment->name == altname.device && !has_final_name(t);
    };
    return std::ranges::any_of(state.slots, is_away);
}

// An interface that has been in a pod may come back with another index, or with another name.
bool is_its_interface(Kernel& kernel, const Altname& altname, unsigned interface) {
    return interface == altname.interface || interface == kernel.find_interface(altname.interface_name).value_or(0);
}

class AltnameUpdate {
public:
    AltnameUpdate(Kernel& kernel, const Inspection& context, AltnameFile& file)
        : kernel_{kernel}, context_{context}, file_{file} {}

    // All are taken away first, since two interfaces may have swapped theirs.
    void change_to(std::vector<Altname> wanted) {
        const std::vector<Altname> before = std::exchange(file_.altnames, {});
        for (const auto& old : before)
            if (const auto same = std::ranges::find(wanted, old.name, &Altname::name);
                old.error == 0 && same == wanted.end())
                give_up(old);
            else if (old.error == 0)
                take_back(old, *same);
        for (auto& altname : wanted)
            give(altname, before);
        file_.altnames.insert(file_.altnames.begin(), wanted.begin(), wanted.end());
    }

private:
    void note_change(unsigned interface) {
        if (!contains(file_.unannounced, interface))
            file_.unannounced.push_back(interface);
        file_.changed = context_.now;
    }

    void remove(unsigned interface, const std::string& name) {
        if (kernel_.remove_altname(interface, name) == 0)
            note_change(interface);
    }

    void give_up(Altname old) {
        const auto holder = kernel_.find_interface(old.name);
        if (!old.unwanted && waits_for_its_device(old, context_.plan.state)) {
            file_.altnames.push_back(old);
        } else if (holder && is_its_interface(kernel_, old, *holder) && !old.by_hand) {
            remove(*holder, old.name);
        } else if (!holder && !kernel_.find_interface(old.interface_name)) {
            // If its device is still to have the name, the interface is only in a pod.
            const auto wants_it = [&](const Slot& t) {
                return t.device.name == old.device && t.assignment && t.assignment->altname;
            };
            old.unwanted = std::ranges::none_of(context_.plan.state.slots, wants_it);
            file_.altnames.push_back(old);
        }
    }

    // Removes the name from the interface that has it, which may no longer be the one that we gave it to.
    void take_back(const Altname& old, const Altname& wanted) {
        const auto holder = kernel_.find_interface(old.name);
        if (holder == wanted.interface || old.by_hand)
            return;
        if (old.interface == wanted.interface && !old.unwanted)
            log_event(
                {LOG_WARNING,
                 Code::repaired,
                 "the alternative name " + old.name + " had been taken from " + wanted.interface_name + "; put it back",
                 {"RDMANAME_DEVICE=" + wanted.device}});
        if (holder && (!old.unwanted || is_its_interface(kernel_, old, *holder)))
            remove(*holder, old.name);
    }

    void give(Altname& altname, const std::vector<Altname>& before) {
        if (kernel_.find_interface(altname.name) == altname.interface) {
            altname.by_hand = std::ranges::none_of(
                before, [&](const Altname& old) { return old.name == altname.name && old.error == 0 && !old.by_hand; });
            return;
        }
        altname.error = static_cast<unsigned>(kernel_.add_altname(altname.interface, altname.name));
        if (altname.error == 0)
            note_change(altname.interface);
    }

    Kernel& kernel_;
    const Inspection& context_;
    AltnameFile& file_;
};

// networkd matches an interface against its files when the interface comes, and not when it gets another name.
bool announce(const Paths& paths, const std::vector<unsigned>& interfaces) {
    if (read_link(paths.root + "/run/systemd/units/invocation:systemd-networkd.service").empty())
        return true;
    std::vector<std::string> command{"networkctl", "reconfigure"};
    append(command, numbers_as_text(interfaces));
    return run_program(command).has_value();
}

} // namespace

void describe(auto& io, Is<Altname> auto& a) {
    io(a.name, a.device, a.interface, a.interface_name, a.error, a.by_hand, a.unwanted);
}

std::string format_altnames(const AltnameFile& file) {
    FieldWriter out;
    out.line("rdmaname-altnames-1", file.changed);
    for (const auto& altname : file.altnames)
        out.line("altname", altname);
    for (const unsigned interface : file.unannounced)
        out.line("unannounced", interface);
    return out.finish();
}

AltnameFile parse_altnames(std::string_view text) {
    AltnameFile file;
    FieldReader in{text};
    while (const auto tag = in.line()) {
        if (tag == "rdmaname-altnames-1")
            in(file.changed);
        else if (tag == "altname")
            in(file.altnames.emplace_back());
        else if (tag == "unannounced")
            in(file.unannounced.emplace_back());
    }
    return in.damaged() ? AltnameFile{} : file;
}

AltnameFile load_altnames(const Paths& paths) {
    constexpr std::size_t largest = std::size_t{8} << 20;
    return parse_altnames(read_file(paths.run + "/altnames", largest).value_or(""));
}

void save_altnames(const RecordLock& /*lock*/, const Paths& paths, const AltnameFile& file) {
    replace_file(paths.run + "/altnames", format_altnames(file), Durability::memory);
}

void update_altnames(const RecordLock& lock, const Paths& paths, Kernel& kernel, const Inspection& context) {
    // A rule with an error may be the one that has the option.
    if (context.inactive() || (!context.rules->errors.empty() && !context.can_do_without_rules()))
        return;
    const AltnameFile before = load_altnames(paths);
    AltnameFile file = before;
    AltnameUpdate{kernel, context, file}.change_to(wanted_altnames(paths, kernel, context.plan.state));
    // It is saved at once, since a name that is not in the file counts as the admin's.
    if (file != before)
        save_altnames(lock, paths, file);
}

void announce_altnames(const Paths& paths, Time now) {
    AltnameFile file = load_altnames(paths);
    // Early in the boot networkd runs and D-Bus does not.
    if (file.unannounced.empty() || (!announce(paths, file.unannounced) && now <= file.changed + settle_timeout))
        return;
    // Whoever has changed the file meanwhile announces all again.
    if (const RecordLock lock{paths}; load_altnames(paths) == file) {
        file.unannounced.clear();
        save_altnames(lock, paths, file);
    }
}

Findings altname_findings(const Paths& paths, Kernel& kernel) {
    Findings findings;
    for (const auto& altname : load_altnames(paths).altnames) {
        const auto add = [&](const std::string& cause, const std::string& hint) {
            findings.push_back({Code::altname, Severity::warning, altname.device,
                                "the interface " + printable(altname.interface_name) + " lacks the alternative name " +
                                    printable(altname.name) + ": " + cause,
                                hint});
        };
        const char* repair = "Start rdmaname.service, which puts it right, or run 'rdmaname apply'.";
        const unsigned holder = altname.error == 0 ? kernel.find_interface(altname.name).value_or(0) : 0;
        if (altname.unwanted) {
            if (!altname.by_hand && holder != 0 && is_its_interface(kernel, altname, holder))
                findings.push_back({Code::altname, Severity::warning, altname.device,
                                    "the interface " + printable(altname.interface_name) +
                                        " still has the alternative name " + printable(altname.name),
                                    repair});
        } else if (altname.error == EEXIST)
            add("another interface has that name",
                "'ip link show " + shell_word(altname.name) +
                    "' shows which. Take the name from it, then run 'rdmaname apply'.");
        else if (altname.error == EOPNOTSUPP)
            add("alternative names need Linux 5.5", "Remove 'altname' from the rule, and run 'rdmaname apply'.");
        else if (altname.error != 0)
            add(std::strerror(static_cast<int>(altname.error)), "Run 'rdmaname apply' to try again.");
        else if (holder != altname.interface && kernel.find_interface(altname.interface_name) == altname.interface)
            add(holder != 0 ? "it has been moved to another interface" : "it has been taken away", repair);
    }
    return findings;
}

} // namespace rdmaname
