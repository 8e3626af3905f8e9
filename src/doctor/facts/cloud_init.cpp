// Whether cloud-init configures the network here, and how that went.

#include "doctor/facts/sources.h"
#include "model/text.h"

namespace rdmaname {

namespace {

// "network: {config: disabled}", on one line or on two.
bool disables_network(std::string_view yaml) {
    std::string dense;
    for_each_line(yaml, [&](std::string_view line, std::size_t) { dense += line.substr(0, line.find('#')); });
    std::erase_if(dense, [](char c) { return is_blank(c) || c == '{' || c == '"' || c == '\''; });
    return has_text(dense, "network:config:disabled");
}

bool configures_network(Reader& reader) {
    const std::string command_line = reader.attribute("/proc/cmdline").value_or("");
    if (reader.exists("/etc/cloud/cloud-init.disabled") || has_text(command_line, "cloud-init=disabled") ||
        has_text(command_line, "network-config=disabled"))
        return false;
    auto files = reader.files_in("/etc/cloud/cloud.cfg.d", ".cfg");
    files.emplace_back("/etc/cloud/cloud.cfg");
    return std::ranges::none_of(
        files, [&](const std::string& file) { return disables_network(reader.bytes(file).value_or("")); });
}

} // namespace

void gather_cloud_init(Reader& reader, Facts& facts) {
    reader.begin(Layer::address);
    // Its log and some of its configuration are root's, so they are left alone while no addresses clash.
    if (facts.mac_clashes().empty() ||
        !(reader.exists("/etc/cloud/cloud.cfg") || reader.exists("/usr/bin/cloud-init") ||
          reader.exists("/var/log/cloud-init.log")) ||
        !configures_network(reader))
        return;

    // The log spans boots, and each begins with this stage.
    constexpr std::string_view boot_start = "running 'init-local'";
    constexpr std::string_view marker = "duplicate mac found";
    const std::string log = reader.tail("/var/log/cloud-init.log").value_or("");
    const auto rest = after_last(since_last(log, boot_start), marker);
    facts.cloud_init = CloudInit{rest ? std::string{marker} + std::string{*rest} : ""};
}

} // namespace rdmaname
