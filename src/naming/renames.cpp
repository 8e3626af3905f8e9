#include "naming/renames.h"

#include "model/text.h"

#include <unordered_map>

namespace rdmaname {

Renames order_renames(const std::vector<RenameRequest>& requests, const std::vector<std::string>& taken_names) {
    enum class Fate { open, chained, moved, stays };
    std::vector<Fate> fates;
    std::unordered_map<std::string_view, std::size_t> holders;
    for (const auto& request : requests) {
        holders.emplace(request.name, fates.size());
        fates.push_back(request.target ? Fate::open : Fate::stays);
    }

    Renames renames;
    for (std::size_t first = 0; first < requests.size(); first++) {
        // Each device of the chain wants the name of the next. It ends at a free name, at a device that stays, or,
        // since no two want the same name, back at the first.
        std::vector<std::size_t> chain;
        std::optional<std::size_t> next = first;
        while (next && fates[*next] == Fate::open) {
            chain.push_back(*next);
            fates[*next] = Fate::chained;
            const auto holder = holders.find(requests[*next].target->str());
            next = holder == holders.end() ? std::nullopt : std::optional{holder->second};
        }
        if (chain.empty())
            continue;

        const bool blocked =
            next ? fates[*next] == Fate::stays : contains(taken_names, requests[chain.back()].target->str());
        const bool cycle = next == first;
        const auto temporary = DeviceName::temporary(requests[first].index);
        if (cycle)
            renames.steps.push_back({requests[first].index, requests[first].name, temporary});
        for (auto link = chain.rbegin(); link != chain.rend(); ++link) {
            const RenameRequest& request = requests[*link];
            fates[*link] = blocked ? Fate::stays : Fate::moved;
            if (blocked)
                renames.blocked.push_back(*link);
            else
                renames.steps.push_back(
                    {request.index, cycle && *link == first ? temporary.str() : request.name, *request.target});
        }
    }
    return renames;
}

} // namespace rdmaname
