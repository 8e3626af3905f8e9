// What `verify` finds without libibverbs, and what the naming state knows of each device.

#include "engine/audit.h"
#include "engine/rivals.h"
#include "facts/sources.h"
#include "store/rule_directories.h"
#include "system/failure.h"

namespace rdmaname {

namespace {

void gather_from_kernel(const Paths& paths, Facts& facts) {
    const View view = look_steadily(paths, {});
    facts.naming = audit(paths, view);
    std::map<std::string, std::size_t> positions;
    for (std::size_t d = 0; d < view.devices().size(); d++)
        positions.emplace(view.devices()[d].device.name, d);
    for (auto& adapter : facts.adapters)
        if (const auto found = positions.find(adapter.name); found != positions.end()) {
            const auto& match = view.plan.matches[found->second];
            adapter.first_name = view.devices()[found->second].first_name;
            adapter.on_fabric_line = match && match->fabric;
        }
}

// On a running host a rival shows by what it does. Elsewhere it can only be looked for.
void gather_from_files(Reader& reader, const Paths& paths, Facts& facts) {
    facts.naming = parse_rules(read_rule_files(paths)).errors;
    Findings unread;
    for (const auto& rival : find_rivals(paths, unread))
        facts.naming.push_back(rival.finding);
    for (const auto& finding : unread)
        reader.cannot(finding.message);
    if (facts.has_device())
        reader.cannot("names are held against the rules and the record only on the running host");
}

} // namespace

void gather_names(Reader& reader, const Paths& paths, Facts& facts) {
    reader.begin(Layer::names);
    try {
        if (facts.system.live)
            gather_from_kernel(paths, facts);
        else
            gather_from_files(reader, paths, facts);
    } catch (const Failure& failure) {
        reader.cannot(failure.what());
    }
}

} // namespace rdmaname
