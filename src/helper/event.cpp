#include "helper/event.h"

#include "engine/pass.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/sysfs.h"

namespace rdmaname {

namespace {

// Devices that the state does not know are left to their own add events.
bool has_unfinished_renames(const View& view) {
    return std::any_of(view.plan.renames.begin(), view.plan.renames.end(), [&](const Rename& rename) {
        return DeviceName::is_temporary(rename.from) || view.seen_before(rename.index);
    });
}

// Whatever goes wrong, udev still has to learn that the device is ours, or rdma-core's rule would name it.
View act_or_look(const Paths& paths, Mode mode, const HelperLog& log) {
    try {
        Pass pass = run_pass(Lock{paths}, paths, {.mode = mode, .thorough = false});
        if (pass.took_snapshot)
            for (const auto& error : pass.view.rules->errors)
                log(LOG_ERR, error.str());
        for (const auto& remark : pass.remarks)
            log(LOG_NOTICE, remark);
        return std::move(pass.view);
    } catch (const Failure& failure) {
        View view = look(paths, {.thorough = false});
        log(LOG_ERR, failure.what());
        return view;
    }
}

View process(const Paths& paths, const Event& event, const HelperLog& log) {
    if (event.action == "add")
        return act_or_look(paths, Mode::arrival, log);
    View view = look(paths, {.thorough = false});
    return has_unfinished_renames(view) ? act_or_look(paths, Mode::heal, log) : std::move(view);
}

// A PCI function that comes or goes changes what is awaited, and the state must say so before the quiet period ends.
void note_pci_change(const Paths& paths, const HelperLog& log) {
    if (const auto stored = load_state(paths); stored && !stored->state.settling.done)
        act_or_look(paths, Mode::heal, log);
}

} // namespace

std::optional<std::size_t> find_event_device(const std::vector<Tracked>& devices, const Event& event) {
    const auto name = base_name(event.devpath);
    const auto parent = directory_name(directory_name(event.devpath));
    std::vector<std::size_t> children;
    for (std::size_t d = 0; d < devices.size(); d++)
        if (devices[d].device.parent == parent)
            children.push_back(d);

    for (const std::size_t d : children)
        if (devices[d].device.name == name)
            return d;
    for (const std::size_t d : children)
        if (devices[d].first_name == name)
            return d;
    // All software devices have one parent.
    if (children.size() == 1 && devices[children.front()].device.card.kind != Kind::software)
        return children.front();
    return std::nullopt;
}

std::string handle_event(const Paths& paths, const Event& event, const HelperLog& log) {
    if (event.subsystem == "pci") {
        note_pci_change(paths, log);
        return {};
    }
    require_rdma_support(paths);

    View view = process(paths, event, log);
    auto position = find_event_device(view.devices(), event);
    // A listing can skip a device.
    if (!position && exists(paths.sys + event.devpath)) {
        view = process(paths, event, log);
        position = find_event_device(view.devices(), event);
    }
    if (!position) {
        log(LOG_DEBUG, printable(event.devpath) + " is gone");
        return {};
    }

    const Device& device = view.devices()[*position].device;
    std::string rule = view.plan.rule_of(*position);
    log(LOG_DEBUG,
        printable(device.name) + " (" + device.card.place() + "): " + (rule.empty() ? "no line matches" : rule));
    for (const auto& conflict : view.plan.conflicts)
        if (event.action == "add" && conflict.device == device.name)
            log(conflict.severity == Severity::error ? LOG_ERR : LOG_WARNING, conflict.str());
    if (event.action == "move" && !rule.empty())
        announce_change_to_siblings(paths, device);
    return rule;
}

} // namespace rdmaname
