#include "cli/operands.h"

#include "system/failure.h"
#include "system/files.h"

namespace rdmaname {

Paths chosen_paths(const Invocation& invocation) {
    auto root = invocation.value("root");
    if (!root)
        return invocation.paths;
    if (root->empty() || list_directory(*root).empty())
        throw Failure{quote(*root) + " is not the root directory of an image: it is absent, empty or no directory"};
    while (root->ends_with('/'))
        root->pop_back();
    return Paths::under(*root);
}

std::vector<std::string> machine_paths(const Invocation& invocation) {
    auto paths = invocation.values("machine");
    if (paths.empty() && !invocation.operands.empty())
        throw UsageError{"unexpected argument " + quote(invocation.operands.front()) + "."};
    append(paths, invocation.operands);
    return paths;
}

std::vector<std::string> listed_operands(const Invocation& invocation) {
    std::vector<std::string> items;
    for (const auto& operand : invocation.operands) {
        bool in_brackets = false;
        items.emplace_back();
        for (const char c : operand) {
            in_brackets = c == '[' || (in_brackets && c != ']');
            if (c == ',' && !in_brackets)
                items.emplace_back();
            else
                items.back() += c;
        }
    }
    return items;
}

std::vector<PortName> port_names(const Invocation& invocation) {
    std::vector<PortName> names;
    for (const auto& item : listed_operands(invocation)) {
        const auto parts = split(item, ':');
        const auto port = parts.size() == 2 ? parse_number<unsigned>(parts.back()) : std::nullopt;
        if (parts.front().empty() || (parts.size() > 1 && !port))
            throw UsageError{quote(item) + " is not NAME or NAME:PORT."};
        names.push_back({std::string{parts.front()}, port});
    }
    return names;
}

} // namespace rdmaname
