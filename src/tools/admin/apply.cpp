#include "admin/apply.h"

#include "admin/advice.h"
#include "admin/mistakes.h"
#include "engine/inventory.h"
#include "engine/reconcile.h"
#include "model/driver_table.h"
#include "monitor/loading.h"
#include "store/rule_directories.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/sysfs.h"
#include "verdict/missing.h"
#include "verdict/names.h"

namespace rdmaname {
namespace {

Rules rules_in_force(const PlanContext& context) {
    return context.stored_active_rules ? parse_rules(context.stored_active_rules->files) : Rules{};
}

Findings devices_in_use(const Paths& paths, Kernel& kernel, const PlanContext& context) {
    Findings findings;
    for (const Slot* slot : context.listed()) {
        const Device& device = slot->device;
        if (context.plan.target_of(device) == device.name)
            continue;
        try {
            if (const auto users = users_of(paths, kernel, device.index); !users.empty())
                findings.push_back({Code::in_use, Severity::error, device.name,
                                    printable(device.name) + " is in use by " + join(users, ", "),
                                    "Running programs keep the old name. Stop them, or use --force."});
        } catch (const Failure& failure) {
            throw Failure{"cannot tell whether " + printable(device.name) + " is in use (" + failure.what() +
                              "); nothing was changed, and --force renames it regardless",
                          failure.error()};
        }
    }
    return findings;
}

// A name that another renamer gave goes with that renamer. Of a driver that we do not know, any name may be its own.
Findings names_without_rule(const PlanContext& context) {
    const State& before = context.state_before();
    std::vector<std::string> names;
    for (const Slot* slot : context.listed()) {
        const Device& device = slot->device;
        const Slot* old = before.find(device.index);
        if (!slot->rule && !(old && old->assignment) && !device.sub_device && driver_stack_of(device.card.pci_id) &&
            !DeviceName::is_kernel_name(device.name) && !is_named_by_rdma_core(device.name))
            names.push_back(device.name);
    }
    if (names.empty())
        return {};
    return {{Code::loses_name, Severity::warning, names.front(),
             "no rule gives " + printable(list_in_words(names)) + ", and the kernel gives no such name",
             "The name goes at the next boot, unless another program gives it again. 'rdmaname init --keep-names' "
             "prints rules that keep it."}};
}

void note_renames(PlanContext& context) {
    for (const Slot* slot : context.listed()) {
        const Device& device = slot->device;
        if (const auto target = context.plan.target_of(device); target != device.name)
            context.plan.state.note(context.now, Code::renamed, target,
                                    "apply renamed " + printable(device.name) + " (" + device.card.place() + ") to " +
                                        target);
    }
}

// Whether every device that is still there has its old name again.
bool undo_renames(Kernel& kernel, const PlanContext& context, std::size_t made) {
    bool undone = true;
    while (made-- > 0) {
        const Rename& rename = context.plan.renames[made];
        const auto name = DeviceName::is_temporary(rename.from) ? DeviceName::temporary(rename.index)
                                                                : DeviceName::parse(rename.from);
        const int error = name ? kernel.rename(rename.index, *name) : EINVAL;
        undone = undone && (error == 0 || error == ENODEV);
    }
    return undone;
}

// A kill at any point leaves a state that says which renames are pending, and the next event makes them.
void commit(const Lock& lock, const Paths& paths, Kernel& kernel, PlanContext& context, Mode mode) {
    auto old_state = context.stored_state;
    const auto old_active_rules = context.stored_active_rules;
    const auto restore = [&] {
        if (old_active_rules)
            save_active_rules(lock, paths, *old_active_rules);
        else
            remove_file(paths.run + "/snapshot");
        if (old_state)
            save_state(lock, paths, *old_state);
        else
            remove_file(paths.run + "/state");
    };

    begin_applying(lock, paths, context.active_rules, mode);
    try {
        store_state(lock, paths, context, context.plan.state);
        store_active_rules(lock, paths, context);
    } catch (const Failure&) {
        // Remove the marker first, since /run may be too full to restore the rest.
        end_applying(lock, paths);
        restore();
        throw;
    }
    end_applying(lock, paths);
    const auto failed = make_renames(kernel, context.plan);
    if (!failed)
        return;

    const std::string message = failed->message;
    if (!undo_renames(kernel, context, failed->step)) {
        reconcile(lock, paths, kernel);
        throw Failure{message + "; the old names could not be restored, so the new rules are in force", failed->error};
    }
    begin_applying(lock, paths, context.active_rules, mode);
    restore();
    end_applying(lock, paths);
    throw Failure{message + "; nothing was changed", failed->error};
}

} // namespace

Findings plan_findings(const PlanContext& context) {
    if (!context.rules->errors.empty())
        return context.rules->errors;
    Findings findings = context.plan.conflicts;
    append(findings, advise_on(context.plan, context.host.machine));
    append(findings, find_mistakes(context.plan, context.state_before(), rules_in_force(context), *context.rules,
                                   context.host.machine));
    append(findings, names_without_rule(context));
    append(findings, as_warnings(tell_what_is_missing(context.plan, context.host)));
    return findings;
}

bool changes_rules(const PlanContext& context) {
    return !context.stored_active_rules || !rules_in_force(context).mean_the_same(*context.rules);
}

ApplyResult apply_rules(const Lock& lock, const Paths& paths, Kernel& kernel, const ApplyOptions& options) {
    ApplyResult result;
    PlanContext& context = result.context =
        read_and_plan(paths, kernel, {.mode = options.mode, .rule_files = read_rule_files(paths)});
    if (context.switched_off)
        throw Failure{"renaming is switched off by rdmaname=0 on the kernel command line"};
    context.require_record(paths);
    look_at_drivers(paths, context, Systemd::skip);

    result.plan = context.plan;
    result.before = context.state_before();
    result.findings = plan_findings(context);
    if (count(result.findings, Severity::error) > 0) {
        result.outcome = ApplyResult::Outcome::faulty;
        return result;
    }
    if (const auto in_use = options.even_in_use ? Findings{} : devices_in_use(paths, kernel, context);
        !in_use.empty()) {
        append(result.findings, in_use);
        result.outcome = ApplyResult::Outcome::in_use;
        return result;
    }

    const bool new_rules = !context.stored_active_rules ||
                           context.stored_active_rules->files != context.active_rules.files ||
                           std::ranges::any_of(result.before.slots, &Slot::is_orphaned);
    if (new_rules)
        context.plan.state.note(context.now, Code::applied, "", "apply put new rules in force");
    result.rules_changed = changes_rules(context);
    note_renames(context);
    commit(lock, paths, kernel, context, options.mode);
    // RDMANAME_RULE may have changed for a device that keeps its name. A rename is an event in itself.
    for (const Slot* slot : context.listed())
        if (new_rules && context.plan.target_of(slot->device) == slot->device.name)
            announce_change(device_directory(paths, slot->device));
    mark_renamed(lock, paths, context);
    return result;
}

std::map<std::uint32_t, std::string> names_at_next_boot(const Paths& paths, const PlanContext& context) {
    ActiveRules active_rules = context.active_rules;
    pin_shipped_rules(context.valid_record(), active_rules);
    const Rules rules = parse_rules(active_rules.files);

    // After a reboot the pods are gone, and so are the names that we have given.
    Host host = context.host;
    host.machine = read_machine(paths, rules);
    host.in_other_netns.clear();
    host.size.reset();
    for (const auto& slot : context.plan.state.slots)
        if (slot.device.presence == Presence::in_other_netns)
            host.devices.emplace_back(slot.device).presence = Presence::listed;
    for (auto& device : host.devices)
        device.name += '/';

    std::map<std::uint32_t, std::string> names;
    const Plan plan = make_plan(rules, host, &context.valid_record(), {}, Time{0}, Mode::move_provisional);
    for (const Slot* slot : plan.state.listed())
        if (slot->is_named_by_us())
            names.emplace(slot->device.index, slot->assignment->name);
    return names;
}

} // namespace rdmaname
