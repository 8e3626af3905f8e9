// What kind of host this is.

#include "doctor/facts/sources.h"
#include "model/text.h"
#include "system/machine.h"
#include "system/sysfs.h"

namespace rdmaname {

namespace {

using Family = System::Family;

Family family_of(std::string_view id) {
    static const std::map<std::string_view, Family> families{
        {"debian", Family::debian},     {"ubuntu", Family::debian},          {"rhel", Family::red_hat},
        {"fedora", Family::red_hat},    {"centos", Family::red_hat},         {"suse", Family::suse},
        {"sles", Family::suse},         {"azurelinux", Family::azure_linux}, {"mariner", Family::azure_linux},
        {"almalinux", Family::red_hat}, {"rocky", Family::red_hat}};
    const auto found = families.find(id);
    return found == families.end() ? Family::other : found->second;
}

void read_os_release(Reader& reader, System& system) {
    auto text = reader.bytes("/etc/os-release");
    if (!text)
        text = reader.bytes("/usr/lib/os-release");
    std::string like;
    for_each_line(text.value_or(""), [&](std::string_view line, std::size_t) {
        const auto key = trim(line.substr(0, line.find('=')));
        std::string value{trim(line.substr(line.find('=') + 1))};
        std::erase_if(value, [](char c) { return c == '"' || c == '\''; });
        if (key == "ID")
            system.id = value;
        else if (key == "ID_LIKE")
            like = value;
        else if (key == "VERSION_ID")
            system.version = Version::parse(value);
    });
    system.family = family_of(system.id);
    for (const auto id : words_of(like))
        if (system.family == Family::other)
            system.family = family_of(id);
}

std::string kernel_release(Reader& reader) {
    if (auto release = reader.attribute("/proc/sys/kernel/osrelease"))
        return *release;
    const auto installed = reader.list("/lib/modules");
    return installed.size() == 1 ? installed.front() : "";
}

std::optional<Gpu> read_gpu(Reader& reader) {
    const auto driver = reader.attribute("/proc/driver/nvidia/version");
    if (!driver)
        return std::nullopt;
    // The three that UCX looks for.
    return Gpu{reader.exists("/sys/kernel/mm/memory_peers/nv_mem/version") ||
                   reader.exists("/sys/module/nvidia_peermem/version") ||
                   reader.exists("/sys/module/nv_peer_mem/version"),
               has_text(*driver, "Open Kernel Module")};
}

} // namespace

void gather_system(Reader& reader, const Paths& paths, const Variables& variables, Facts& facts) {
    System& system = facts.system;
    reader.begin(Layer::hardware);
    system.has_sysfs = reader.exists("/sys/bus") || reader.exists("/sys/class");
    for (const char* directory : {pci_devices_directory, pci_drivers_directory, modules_directory,
                                  rdma_devices_directory, verbs_directory, netdevs_directory, nodes_directory})
        if (!system.live && system.has_sysfs && !reader.exists(directory))
            facts.not_copied.insert(directory);
    system.azure = is_azure(read_dmi(paths, {azure_dmi_field}));
    system.kubernetes = system.live && variables.contains("KUBERNETES_SERVICE_HOST");
    system.container = system.kubernetes || (system.live && variables.contains("APPTAINER_CONTAINER")) ||
                       has_own_pid_namespace(paths) || reader.exists("/.dockerenv") ||
                       reader.exists("/run/.containerenv") || reader.exists("/run/systemd/container");
    system.kernel = kernel_release(reader);
    read_os_release(reader, system);

    reader.begin(Layer::settings);
    facts.gpu = read_gpu(reader);
}

Version package_version(Reader& reader, const std::vector<std::string>& packages) {
    const std::string status = "\n" + reader.bytes("/var/lib/dpkg/status", Reader::largest_index).value_or("");
    for (const auto& package : packages) {
        const auto start = status.find("\nPackage: " + package + "\n");
        if (start == std::string::npos)
            continue;
        const auto stanza = std::string_view{status}.substr(start, status.find("\n\n", start) - start);
        const auto version = after_last(stanza, "\nVersion: ");
        if (version && has_text(stanza, " ok installed"))
            return Version::parse(version->substr(version->find(':') + 1));
    }
    return {};
}

} // namespace rdmaname
