#include "event.h"

#include "engine/reconcile.h"
#include "model/identity.h"
#include "store/vpd_cache.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/log.h"
#include "system/machine.h"
#include "system/sysfs.h"

namespace rdmaname {
namespace {

bool is_displaced(const Slot& slot) {
    return slot.displaced != Slot::Displaced::no;
}

// New devices are left to their own add events.
bool has_unfinished_renames(const PlanContext& context) {
    return std::ranges::any_of(context.plan.renames, [&](const Rename& rename) {
        return DeviceName::is_temporary(rename.from) ||
               (context.seen_before(rename.index) &&
                !awaits_add_event(*context.plan.state.find(rename.index), context.now));
    });
}

// Whether the name follows from the card and the record alone, whichever other cards have come so far.
bool needs_no_state(const Slot& slot, const Record& record) {
    const auto is_its_entry = [&](const Entry& e) {
        return identity_of(slot.card(), e.card) == Identity::same && e.assignment.name == slot.assignment->name;
    };
    return (slot.rule && slot.rule->fixed_name(slot.card()) == slot.assignment->name) ||
           std::ranges::any_of(record.entries, is_its_entry);
}

// Without the lock only the event's own device is renamed, and only from the kernel's name to one that is free. The
// service gives the other names.
void rename_without_state(Kernel& kernel, PlanContext& context, const std::string& devpath) {
    const Slot* slot = context.plan.state.find_by_devpath(devpath);
    if (!slot || context.inactive() || context.host.confined || !slot->is_named_by_us() ||
        !DeviceName::is_kernel_name(slot->device.name) || !needs_no_state(*slot, context.valid_record()))
        return;
    if (const auto name = DeviceName::parse(slot->assignment->name))
        if (const int error = kernel.rename(slot->device.index, *name); error != 0)
            log_error("cannot rename " + slot->device.name + " to " + name->str() + ": " + rename_failure(error));
}

// Whatever goes wrong, udev still has to learn that the device is ours, or rdma-core's rule would name it.
PlanContext reconcile_or_read(const Paths& paths, Kernel& kernel, Mode mode, const DeviceEvent& event = {}) {
    try {
        require_host_namespace(paths);
        if (event.is_add)
            learn_from_vpd(paths, std::string{directory_name(directory_name(event.devpath))});
        return reconcile(Lock{paths}, paths, kernel, {.mode = mode, .readers = {}, .event = event});
    } catch (const Failure& failure) {
        PlanContext context = read_and_plan(paths, kernel, {.readers = {read_record}});
        log_error(failure.what());
        // Whoever holds the lock is renaming too.
        if (event.is_add && failure.error() != ETIMEDOUT)
            rename_without_state(kernel, context, event.devpath);
        return context;
    }
}

PlanContext process(const Paths& paths, Kernel& kernel, const Event& event) {
    if (event.action == "add")
        return reconcile_or_read(paths, kernel, Mode::move_provisional, {event.devpath, true});
    PlanContext context = read_and_plan(paths, kernel, {.readers = {}});
    const Slot* slot = context.plan.state.find_by_devpath(event.devpath);
    if (has_unfinished_renames(context) || (slot && is_displaced(*slot)))
        return reconcile_or_read(paths, kernel, Mode::name_new, {event.devpath});
    return context;
}

// Most events are the echo of our own rename. While no rename is pending, the state alone can answer for a device that
// has its name, and the kernel need not list hundreds of others.
std::optional<Slot> already_named(const Paths& paths, const Event& event, Time now) {
    const auto is_overdue = [&](const Slot& s) {
        return s.device.listed() && s.awaits_rename() && !awaits_add_event(s, now);
    };
    const auto stored = event.action == "add" ? std::nullopt : load_state(paths);
    if (!stored || stored->generation != rdma_generation(paths) || is_applying(paths) ||
        std::ranges::any_of(stored->state.slots, is_overdue))
        return std::nullopt;
    for (const auto& slot : stored->state.slots)
        if (slot.device.listed() && slot.has_assigned_name() && !is_displaced(slot) &&
            slot.device.devpath() == event.devpath)
            return slot;
    return std::nullopt;
}

// The links and aliases of a device's nodes hold its name, and a rename sends them no event.
std::string answer(const Paths& paths, const Event& event, const Slot& slot) {
    const Device& device = slot.device;
    std::string rule = slot.origin();
    log_debug(device.name + " (" + device.card.place() + "): " + (rule.empty() ? "no rule matches" : rule));
    if (event.action == "move" && !rule.empty())
        for (const auto& node : read_nodes(paths, device))
            announce_change(node);
    return rule;
}

// A PCI function that comes or goes changes what is awaited, and the state must say so before the quiet period ends.
// A GPU or a DMA function matters only to a {gpu} rule, which may have left cards unnamed while it was missing.
void note_pci_change(const Paths& paths, Kernel& kernel, const Event& event) {
    const auto stored = load_state(paths);
    const bool is_network = is_network_class(event.pci_class);
    // Under Hyper-V a card's function may come after the DMA functions, or before.
    if (stored && stored->state.gpus && !is_gpu_class(event.pci_class) &&
        (!is_network || stored->state.dma_functions > 0))
        learn_data_direct(paths);
    if (stored && (is_network ? !stored->state.settling.done() : stored->state.gpus.has_value()))
        reconcile_or_read(paths, kernel, Mode::name_new);
}

std::string name_device(const Paths& paths, Kernel& kernel, const Event& event) {
    if (event.subsystem == "pci") {
        note_pci_change(paths, kernel, event);
        return {};
    }
    if (const auto named = already_named(paths, event, kernel.now()))
        return answer(paths, event, *named);

    PlanContext context = process(paths, kernel, event);
    // A listing can skip a device.
    if (!context.plan.state.find_by_devpath(event.devpath) && exists(paths.sys + event.devpath))
        context = process(paths, kernel, event);
    const Slot* slot = context.plan.state.find_by_devpath(event.devpath);
    if (!slot) {
        log_debug(printable(event.devpath) + " is gone");
        return {};
    }
    // A displaced device is renamed in the change event, which comes when udev is done with this one.
    if (event.action == "add" && is_displaced(*slot))
        announce_change(device_directory(paths, slot->device));
    for (const auto& conflict : context.plan.conflicts)
        if (event.action == "add" && conflict.device == slot->device.name)
            log_finding(conflict);
    return answer(paths, event, *slot);
}

} // namespace

std::string handle_event(const Paths& paths, Kernel& kernel, const Event& event) {
    try {
        return name_device(paths, kernel, event);
    } catch (const Failure& failure) {
        // An SELinux policy may keep udev's programs out of /run/rdmaname.
        if (!failure.is_refusal() || !refusal_of_run_files(paths))
            throw;
        log_error(failure.what() + std::string{"; giving only the names that need no state"});
    }
    PlanContext context = read_and_plan(paths.without_run_files(), kernel, {.readers = {}});
    if (event.action == "add")
        rename_without_state(kernel, context, event.devpath);
    const Slot* slot = context.plan.state.find_by_devpath(event.devpath);
    return slot ? answer(paths, event, *slot) : "";
}

} // namespace rdmaname
