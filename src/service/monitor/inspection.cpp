#include "monitor/inspection.h"

#include "system/failure.h"
#include "system/machine.h"

namespace rdmaname {

std::optional<Time> Inspection::settled_after() const {
    if (stored_state && stored_state->final_after)
        return stored_state->final_after;
    if (!is_settled())
        return std::nullopt;
    // A device that no rule matches has its name when it comes.
    Time last = std::max(plan.state.settling.last_done, plan.state.settling.first_done.value_or(Time{}));
    for (const auto& slot : plan.state.slots)
        if (!slot.assignment && !slot.is_absent() && slot.device.card.kind == Kind::physical)
            last = std::max(last, slot.arrived);
    return last;
}

bool Inspection::can_do_without_rules() const {

    return (plan.state.had_record || (record && record->status == RecordFile::Status::valid)) &&
           std::ranges::none_of(plan.state.slots, &Slot::is_awaited);
}

std::string Inspection::state_id() const {
    return fmt::format("{}+{}", boot_id, (stored_state ? stored_state->created : now).count());
}

const Boot* Inspection::this_boot() const {
    return !recent_boots.empty() && !recent_boots.back().id.empty() && recent_boots.back().boot_id() == boot_id
               ? &recent_boots.back()
               : nullptr;
}

Inspection inspect(const Paths& paths, PlanContext context, Systemd systemd) {
    look_at_drivers(paths, context, systemd);
    Inspection inspection{std::move(context), boot_id(paths)};
    try {
        if (inspection.record)
            inspection.recent_boots = History{paths, inspection.active_rules.machine}.recent();
    } catch (const Failure&) {
        // The record's baseline must do. Whoever next writes the history reports this.
    }
    return inspection;
}

} // namespace rdmaname
