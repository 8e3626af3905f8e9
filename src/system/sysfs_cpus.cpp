// The part of the sysfs reader that concerns CPUs and NUMA nodes.
#include "system/files.h"
#include "system/sysfs.h"

#include <algorithm>
#include <fmt/format.h>

namespace rdmaname {
namespace {

// Of entries such as "node3", in order.
std::vector<unsigned> numbered_entries(const std::string& directory, std::string_view stem) {
    std::vector<unsigned> numbers;
    for (const auto& name : list_directory(directory))
        if (const auto number = parse_number<unsigned>(name.starts_with(stem) ? name.substr(stem.size()) : ""))
            numbers.push_back(*number);
    std::ranges::sort(numbers);
    return numbers;
}

// `list` is as in "0-23,48-71".
bool has_any_of(std::string_view list, const std::vector<unsigned>& cpus) {
    return std::ranges::any_of(split(list, ','), [&](std::string_view range) {
        const auto ends = split(range, '-');
        const auto first = parse_number<unsigned>(ends.front());
        const auto last = parse_number<unsigned>(ends.back());
        return first && last && std::ranges::any_of(cpus, [&](unsigned cpu) { return cpu >= *first && cpu <= *last; });
    });
}

} // namespace

unsigned count_cpus(const Paths& paths) {
    return static_cast<unsigned>(numbered_entries(paths.sys + "/devices/system/cpu", "cpu").size());
}

std::map<unsigned, unsigned> read_numa_distances(const Paths& paths, const std::vector<unsigned>& cpus) {
    const std::string directory = paths.sys + "/devices/system/node";
    const auto nodes = numbered_entries(directory, "node");
    std::map<unsigned, unsigned> distances;
    for (const unsigned node : nodes) {
        const std::string self = fmt::format("{}/node{}", directory, node);
        if (!has_any_of(read_attribute(self + "/cpulist").value_or(""), cpus))
            continue;
        const std::string row = read_attribute(self + "/distance").value_or("");
        const auto columns = words_of(row);
        for (std::size_t i = 0; i < std::min(columns.size(), nodes.size()); i++)
            if (const auto distance = parse_number<unsigned>(columns[i])) {
                unsigned& least = distances.try_emplace(nodes[i], *distance).first->second;
                least = std::min(least, *distance);
            }
    }
    return distances;
}

} // namespace rdmaname
