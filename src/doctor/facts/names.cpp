// What `verify` finds without libibverbs, and the devices that it finds it of.

#include "doctor/facts/sources.h"
#include "engine/audit.h"
#include "engine/list_devices.h"
#include "rivals/rivals.h"
#include "store/rule_directories.h"
#include "system/failure.h"
#include "system/netlink.h"

namespace rdmaname {

namespace {

// On a running host a rival shows by what it does. Elsewhere it can only be looked for.
void gather_from_files(Reader& reader, const Paths& paths, Facts& facts) {
    facts.naming = parse_rules(read_rule_files(paths)).errors;
    Findings unread;
    for (const auto& rival : find_rivals(paths, unread))
        facts.naming.push_back(rival.finding);
    for (const auto& finding : unread)
        reader.cannot(finding.message);
}

} // namespace

std::optional<Listing> gather_names(Reader& reader, const Paths& paths, Facts& facts) {
    reader.begin(Layer::names);
    try {
        if (facts.system.live) {
            NetlinkKernel kernel;
            const PlanContext context = read_consistently(paths, kernel);
            facts.naming = audit(paths, context);
            return list_port_links(paths, context);
        }
        gather_from_files(reader, paths, facts);
    } catch (const Failure& failure) {
        reader.cannot(failure.what());
    }
    return std::nullopt;
}

} // namespace rdmaname
