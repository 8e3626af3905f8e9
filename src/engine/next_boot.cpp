#include "engine/next_boot.h"

namespace rdmaname {

std::map<std::uint32_t, std::string> names_at_next_boot(const Paths& paths, const PlanContext& context) {
    Snapshot snapshot = context.snapshot;
    const Rules rules = take_rules_at_boot(paths, context.valid_record(), snapshot);

    // The pods are gone by then, and so are the names that we have given.
    Host host = context.host;
    host.machine = read_machine(paths, rules);
    host.lent.clear();
    for (const auto& tracked : context.plan.state.devices)
        if (tracked.device.presence == Presence::lent)
            host.devices.emplace_back(tracked.device).presence = Presence::listed;
    for (auto& device : host.devices)
        device.name += '/';

    std::map<std::uint32_t, std::string> names;
    const Plan plan = make_plan(rules, host, &context.valid_record(), {}, Time{0}, Mode::move_provisional);
    for (const DeviceState* tracked : plan.state.listed())
        if (tracked->is_named_by_us())
            names.emplace(tracked->device.index, tracked->assignment->name);
    return names;
}

} // namespace rdmaname
