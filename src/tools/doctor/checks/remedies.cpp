#include "doctor/checks/remedies.h"

#include "verdict/usability.h"

namespace rdmaname {
namespace {

using Family = System::Family;
using Block = Module::Block;

std::string rpm_tool(const System& system) {
    if (system.family == Family::azure_linux)
        return "tdnf";
    return system.version.known() && system.version.numbers.front() == 7 ? "yum" : "dnf";
}

std::vector<std::string> reinstall_commands(const System& system, const Package& package) {
    if (system.family == Family::debian) // the list of providers is in conffiles, which dpkg does not put back unasked
        return install_commands(system, {"--reinstall -o Dpkg::Options::=--force-confmiss " + package.debian, ""});
    if (system.family == Family::suse)
        return install_commands(system, {"", "--force " + package.suse});
    auto commands = install_commands(system, package);
    if (!commands.empty())
        commands.push_back(rpm_tool(system) + " reinstall -y " + package.rpm);
    return commands;
}

Package package_of_modules(const System& system) {
    const std::string kernel = system.kernel.empty() ? "$(uname -r)" : shell_word(system.kernel);
    return {(system.id == "ubuntu" ? "linux-modules-extra-" : "linux-image-") + kernel,
            system.family == Family::azure_linux ? "kernel" : "kernel-modules-" + kernel, "kernel-default"};
}

// A package's file is hidden by a copy in /etc, since an upgrade would undo an edit.
std::vector<std::string> unblock_commands(const std::vector<Place>& lines) {
    std::vector<std::string> commands;
    for (Place place : lines) {
        if (!place.file.starts_with("/etc/") && !place.file.starts_with("/run/")) {
            if (const std::string copy = "cp " + shell_word(place.file) + " /etc/modprobe.d/";
                !contains(commands, copy))
                commands.push_back(copy);
            place.file = "/etc/modprobe.d/" + std::string{base_name(place.file)};
        }
        commands.push_back(comment_out(place));
    }
    return commands;
}

std::string remove_from_command_line(const System& system, const std::string& name, const Module& module) {
    const std::string where = system.family == Family::debian    ? "in /etc/default/grub, then run update-grub"
                              : system.family == Family::red_hat ? "with 'grubby --update-kernel=ALL'"
                                                                 : "in the boot loader";
    return "Take " + name + " out of " + quote(module.argument) + " " + where +
           (module.block == Block::command_line ? ", and reboot. " : ". ");
}

// Restarting openibd removes all devices, so it is advised only if one of these is missing and there are none.
bool is_base_of_ofed(std::string_view module) {
    return module.starts_with("mlx") || module == "ib_core";
}

} // namespace

std::vector<std::string> install_commands(const System& system, const Package& package) {
    switch (system.family) {
    case Family::debian:
        return {"apt-get install -y " + package.debian};
    case Family::suse:
        return {"zypper install -y " + package.suse};
    case Family::red_hat:
    case Family::azure_linux:
        return {rpm_tool(system) + " install -y " + package.rpm};
    case Family::other:
        break;
    }
    return {};
}

std::vector<std::string> install_providers(const System& system) {
    return reinstall_commands(system, {"ibverbs-providers", "libibverbs"});
}

std::string why_absent(const Facts& facts, const std::string& module) {
    const Module& absent = facts.absent_modules.at(module);
    if (absent.installed == false)
        return module + " is not installed for kernel " + printable(facts.system.kernel);
    if (absent.block == Block::none)
        return module + " is not loaded";
    auto places = mapped(absent.lines, [](const Place& line) { return "at " + printable(line.str()); });
    if (!absent.argument.empty())
        places.emplace_back("on the kernel command line");
    return module + (absent.block == Block::install ? " is disabled " : " is blacklisted ") + join(places, " and ");
}

Fix load_module(const Facts& facts, const std::string& module) {
    const Module& absent = facts.absent_modules.at(module);
    // modprobe would load only this module, and leave the rest of the stack out.
    if (facts.ofed.has_openibd && is_base_of_ofed(module) && absent.block == Block::none && absent.installed != false &&
        !facts.system.container)
        return restart_openibd();
    Fix fix{facts.system.container ? "Do this on the host, not in the container. " : "",
            unblock_commands(absent.lines)};
    if (!absent.argument.empty())
        fix.advice += remove_from_command_line(facts.system, module, absent);
    if (absent.installed == false) {
        fix.advice += "Install the kernel's modules. ";
        append(fix.commands, reinstall_commands(facts.system, package_of_modules(facts.system)));
    }
    if (absent.block != Block::command_line) {
        fix.advice += "Load it now, and at every boot.";
        append(fix.commands, {"modprobe " + module, "echo " + module + " >/etc/modules-load.d/" + module + ".conf"});
    }
    fix.advice = trim(fix.advice);
    return fix;
}

std::string comment_out(const Place& place) {
    return fmt::format("sed -i --follow-symlinks '{}s/^/#/' {}", place.line, shell_word(place.file));
}

std::string origin_of(const Setting& setting) {
    return setting.place ? printable(setting.place->str()) + ": " + setting.variable
                         : setting.variable + " in the environment";
}

} // namespace rdmaname
