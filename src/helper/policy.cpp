#include "helper/policy.h"

#include "model/pci_address.h"
#include "model/text.h"
#include "system/files.h"
#include "system/handle.h"

#include <array>
#include <fcntl.h>

namespace rdmaname {

namespace {

std::optional<std::string> onboard_suffix(const std::string& parent) {
    constexpr unsigned highest = 16383;
    const std::string file = parent + (exists(parent + "/acpi_index") ? "/acpi_index" : "/index");
    const auto index = parse_number<unsigned>(read_attribute(file).value_or(""));
    if (!index || *index > highest)
        return std::nullopt;
    return fmt::format("o{}", *index);
}

bool is_multifunction(const std::string& function) {
    constexpr off_t header_type = 0x0e;
    const Fd config{open((function + "/config").c_str(), O_RDONLY | O_CLOEXEC)};
    unsigned char byte = 0;
    return config && pread(config.get(), &byte, 1, header_type) == 1 && (byte & 0x80) != 0;
}

// rdma_rename does not compare the bus.
unsigned vf_number_by_slot(const std::string& physfn, const PciAddress& vf) {
    for (unsigned number = 0;; number++) {
        const auto address = PciAddress::parse(base_name(read_link(fmt::format("{}/virtfn{}", physfn, number))));
        if (!address)
            return 0;
        if (address->slot == vf.slot && address->function == vf.function)
            return number;
    }
}

std::optional<std::string> pci_suffix(std::string function) {
    const auto subsystem = [&] { return std::string{base_name(read_link(function + "/subsystem"))}; };
    std::optional<unsigned> sf;
    if (subsystem() == "auxiliary") {
        sf = parse_number<unsigned>(read_attribute(function + "/sfnum").value_or(""));
        if (sf)
            function = std::string{directory_name(function)};
    }
    auto address = PciAddress::parse(base_name(function));
    if (!address || subsystem() != "pci")
        return std::nullopt;

    std::optional<unsigned> vf;
    if (const auto physfn = PciAddress::parse(base_name(read_link(function + "/physfn")))) {
        function += "/physfn";
        vf = vf_number_by_slot(function, *address);
        address = physfn;
    }
    const bool ari = read_attribute(function + "/ari_enabled") == "1";
    const unsigned number = address->function + (ari ? 8U * address->slot : 0U);

    std::string suffix = address->domain != 0 ? fmt::format("P{}", address->domain) : "";
    suffix += fmt::format("p{}s{}", address->bus, address->slot);
    // A VF of a card with one function thus asks for its parent's name.
    if (number != 0 || is_multifunction(function))
        suffix += fmt::format("f{}{}", number, (vf ? fmt::format("v{}", *vf) : ""));
    return sf ? fmt::format("{}S{}", suffix, *sf) : suffix;
}

} // namespace

std::optional<Policy> parse_policy(std::string_view word) {
    // In the order of Policy.
    constexpr std::array words{"NAME_KERNEL", "NAME_FIXED", "NAME_GUID", "NAME_ONBOARD", "NAME_PCI", "NAME_FALLBACK"};
    return parse_enum<Policy>(words, word);
}

std::optional<std::string> policy_name(Policy policy, const KernelDevice& device, const std::string& parent) {
    std::optional<std::string> suffix;
    if (policy == Policy::guid && device.guid.known())
        suffix = fmt::format("x{:016x}", device.guid.value);
    if (policy == Policy::onboard || policy == Policy::fallback)
        suffix = onboard_suffix(parent);
    // The fallback never tries the GUID.
    if (!suffix && (policy == Policy::pci || policy == Policy::fallback))
        suffix = pci_suffix(parent);
    if (!suffix)
        return std::nullopt;
    return (device.protocol.empty() ? "rdma" : device.protocol) + *suffix;
}

} // namespace rdmaname
