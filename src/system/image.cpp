#include "system/image.h"

#include "system/files.h"

namespace rdmaname {

std::string follow_links(const std::string& root, const std::string& path) {
    constexpr int most_links = 40;
    // It was built on the empty answer for a loop.
    if (!path.starts_with(root))
        return {};
    std::string done;
    std::string rest = path.substr(root.size());
    for (int links = 0; !rest.empty();) {
        const std::string step = rest.substr(0, rest.find('/'));
        rest.erase(0, step.size() + 1);
        if (step == "..")
            done.erase(std::min(done.rfind('/'), done.size()));
        if (step.empty() || step == "." || step == "..")
            continue;
        const std::string target = read_link(root + done + "/" + step);
        if (target.empty()) {
            done += "/" + step;
            continue;
        }
        if (++links > most_links)
            return {};
        if (target.starts_with('/'))
            done.clear();
        rest.insert(0, target + "/");
    }
    return root + done;
}

std::string resolve_in(const std::string& root, const std::string& path) {
    return root.empty() ? path : follow_links(root, path);
}

std::string read_attribute_in(const std::string& root, const std::string& path) {
    return read_attribute(resolve_in(root, path)).value_or("");
}

bool is_mask(const std::string& root, const std::string& path) {
    const std::string link = resolve_in(root, std::string{directory_name(path)}) + "/" + std::string{base_name(path)};
    if (read_link(link).empty())
        return path == "/dev/null";
    return read_link(link) == "/dev/null" || follow_links(root, path) == root + "/dev/null";
}

} // namespace rdmaname
