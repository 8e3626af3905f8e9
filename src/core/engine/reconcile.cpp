#include "engine/reconcile.h"

#include "engine/inventory.h"
#include "system/failure.h"
#include "system/log.h"

namespace rdmaname {
namespace {

// Nobody has had time to open a device that we see for the first time.
void log_users(const Paths& paths, Kernel& kernel, const PlanContext& context) {
    for (const auto& rename : context.plan.renames) {
        if (!context.seen_before(rename.index) || DeviceName::is_temporary(rename.from))
            continue;
        try {
            if (const auto users = users_of(paths, kernel, rename.index); !users.empty())
                log_event({LOG_NOTICE, Code::in_use,
                           "renaming " + rename.from + " while it is in use by " + join(users, ", ")});
        } catch (const Failure& failure) {
            // The device must have its name, whoever uses it.
            log_debug(failure.what());
        }
    }
}

// If an `apply` was killed, turns the request into that one. Returns whether there was such an `apply`.
bool resume_applying(const Paths& paths, PlanRequest& request) {
    const auto applying = load_applying(paths);
    if (applying && applying->active_rules && !applying->active_rules->held) {
        request.rule_files = applying->active_rules->files;
        request.mode = applying->mode;
        // What new rules await depends on the functions without an RDMA device, which the helper would not read.
        request.readers.push_back(read_bus);
    }
    return applying.has_value();
}

// Drops the renames of devices that await their add events; those stay pending. A device cannot wait if another needs
// its name, or if it has the name in the current event, on which later udev rules would act.
void leave_to_own_events(Plan& plan, const DeviceEvent& event, Time now) {
    const std::string added = event.is_add ? event.devpath : "";
    if (Slot* slot = added.empty() ? nullptr : plan.state.find_by_devpath(added))
        slot->registering = false;

    std::map<std::string, std::uint32_t> left; // by their present names
    for (const auto& slot : plan.state.slots)
        if (slot.device.listed() && awaits_add_event(slot, now) && slot.device.name != base_name(added))
            left.emplace(slot.device.name, slot.device.index);
    std::set<std::uint32_t> indexes;
    for (const auto& [name, index] : left)
        indexes.insert(index);

    // A step comes after the one that frees its name, except in a cycle, so this seldom takes more than two rounds.
    for (bool changed = true; changed;) {
        changed = false;
        for (auto step = plan.renames.rbegin(); step != plan.renames.rend(); ++step)
            if (const auto holder = left.find(step->to.str()); holder != left.end() && !indexes.contains(step->index))
                changed = indexes.erase(holder->second) > 0 || changed;
    }
    std::erase_if(plan.renames, [&](const Rename& step) { return indexes.contains(step.index); });
}

// Waits until it is safe to rename all that the plan renames. See awaits_add_event().
void await_registrations(Kernel& kernel, Plan& plan) {
    const auto first = std::ranges::find_if(
        plan.renames, [&](const Rename& step) { return plan.state.find(step.index)->registering; });
    if (first == plan.renames.end())
        return;
    kernel.await_registration(first->index);
    for (auto& slot : plan.state.slots)
        slot.registering = false;
}

} // namespace

bool awaits_add_event(const Slot& slot, Time now) {
    return slot.registering && now < std::max(slot.arrived, slot.presence_since) + quiet_period;
}

void store_state(const Lock& lock, const Paths& paths, PlanContext& context, const State& state) {
    StateFile file = context.state_file(state);
    if (context.stored_state) {
        file.written = context.stored_state->written;
        if (format_state(file) == context.stored_state->text)
            return;
        file.written = context.now;
    }
    save_state(lock, paths, file);
    context.stored_state = std::move(file);
}

void store_active_rules(const Lock& lock, const Paths& paths, PlanContext& context) {
    if (context.stored_active_rules == context.active_rules)
        return;
    save_active_rules(lock, paths, context.active_rules);
    context.stored_active_rules = context.active_rules;
}

std::optional<RenameError> make_renames(Kernel& kernel, Plan& plan) {
    await_registrations(kernel, plan);
    for (std::size_t step = 0; step < plan.renames.size(); step++) {
        const Rename& rename = plan.renames[step];
        if (const int error = kernel.rename(rename.index, rename.to); error != 0) {
            const Device& device = plan.state.find(rename.index)->device;
            return RenameError{step, error,
                               "cannot rename " + printable(device.name) + " (" + device.card.place() + ") to " +
                                   rename.to.str() + ": " + rename_failure(error)};
        }
    }
    return std::nullopt;
}

void mark_renamed(const Lock& lock, const Paths& paths, PlanContext& context) {
    if (context.plan.renames.empty())
        return;
    context.plan.state = after_renames(context.plan);
    context.plan.renames.clear();
    for (auto& device : context.host.devices)
        device.name = context.plan.state.find(device.index)->device.name;
    store_state(lock, paths, context, context.plan.state);
}

PlanContext reconcile(const Lock& lock, const Paths& paths, Kernel& kernel, PlanRequest request) {
    // If a device goes or a name is taken meanwhile, we plan again. All cards of a host can go one by one, hence the
    // high limit.
    constexpr int attempts = 32;
    std::vector<std::string> refused;
    const bool resumed = resume_applying(paths, request);
    for (int attempt = 1;; attempt++) {
        PlanContext context = read_and_plan(paths, kernel, request);
        if (context.active_rules.held)
            store_active_rules(lock, paths, context);
        if (context.inactive())
            return context;
        if (request.event)
            leave_to_own_events(context.plan, *request.event, context.now);
        // Errors in the rules are logged once a boot, by the first process that activates the rules.
        for (const auto& error : context.stored_active_rules ? Findings{} : context.rules->errors)
            log_error(error.str());
        log_users(paths, kernel, context);
        store_active_rules(lock, paths, context);
        store_state(lock, paths, context, context.plan.state);
        if (resumed)
            end_applying(lock, paths);

        const auto failed = make_renames(kernel, context.plan);
        if (!failed) {
            mark_renamed(lock, paths, context);
            return context;
        }
        if (attempt == attempts || (failed->error != ENODEV && failed->error != EEXIST))
            throw Failure{failed->message, failed->error};
        // If the next listing shows no holder and the kernel refuses again, the holder is out of our sight.
        if (const auto& name = context.plan.renames[failed->step].to.str(); failed->error == EEXIST)
            (contains(refused, name) ? request.taken_names : refused).push_back(name);
    }
}

} // namespace rdmaname
