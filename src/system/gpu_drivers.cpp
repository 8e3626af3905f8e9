#include "system/gpu_drivers.h"

#include "model/text.h"
#include "system/files.h"

#include <algorithm>
#include <fmt/format.h>

namespace rdmaname {
namespace {

// Of the line that starts with `key`.
std::string last_word_after(const std::string& text, std::string_view key) {
    for (const auto line : split(text, '\n'))
        if (line.starts_with(key))
            return std::string{words_of(line).back()};
    return {};
}

} // namespace

std::optional<std::vector<DriverGpu>> read_nvidia_gpus(const Paths& paths, const std::vector<PciEndpoint>& gpus) {
    const std::string directory = paths.proc + "/driver/nvidia/gpus/";
    if (!exists(directory))
        return std::nullopt;
    std::vector<DriverGpu> found;
    for (const auto& gpu : gpus) {
        const std::string text = read_attribute(directory + gpu.pci.str() + "/information").value_or("");
        const auto minor = parse_number<unsigned>(last_word_after(text, "Device Minor:"));
        if (minor && may_read_and_write(fmt::format("{}/nvidia{}", paths.dev, *minor)))
            found.push_back({gpu.pci, last_word_after(text, "GPU UUID:")});
    }
    return found;
}

bool has_nvidia_nodes(const Paths& paths) {
    return std::ranges::any_of(list_directory(paths.dev),
                               [](const std::string& name) { return glob_matches("nvidia[0-9]*", name); });
}

std::optional<std::vector<DriverGpu>> read_amd_gpus(const Paths& paths, const std::vector<PciEndpoint>& gpus) {
    const std::string directory = paths.sys + "/class/kfd/kfd/topology/nodes/";
    auto nodes = list_directory(directory);
    if (nodes.empty())
        return std::nullopt;
    std::ranges::sort(nodes, natural_less);
    std::vector<DriverGpu> found;
    for (const auto& node : nodes) {
        // The kernel refuses to show those of a GPU that the device cgroup forbids.
        const std::string text = read_attribute(directory + node + "/properties").value_or("");
        const auto number = [&](std::string_view key) {
            return parse_number<std::uint64_t>(last_word_after(text, key)).value_or(0);
        };
        if (number("simd_count ") == 0 ||
            !may_read_and_write(fmt::format("{}/dri/renderD{}", paths.dev, number("drm_render_minor "))))
            continue;
        // A partition has its own number in place of the function's.
        const std::uint64_t location = number("location_id ");
        const PciAddress place{static_cast<std::uint32_t>(number("domain ")), static_cast<std::uint8_t>(location >> 8),
                               static_cast<std::uint8_t>(location >> 3 & 0x1f)};
        const auto gpu = std::ranges::find_if(gpus, [&](const PciEndpoint& g) { return on_one_card(g.pci, place); });
        found.push_back({gpu == gpus.end() ? place : gpu->pci, fmt::format("GPU-{:016x}", number("unique_id "))});
    }
    return found;
}

} // namespace rdmaname
