#include "doctor/diagnosis.h"

#include "checks/checks.h"
#include "checks/roles.h"
#include "model/text.h"

namespace rdmaname {

namespace {

using Level = Remark::Level;
using Status = Examined::Status;

struct AdapterCheck {
    Layer layer;
    Remarks (*run)(const Facts&, const Adapter&);
};

struct HostCheck {
    Layer layer = Layer::hardware;
    Remarks (*run)(const Facts&) = nullptr;
    bool needs_device = false; // with none, what it found would follow from that
};

constexpr std::array adapter_checks{
    AdapterCheck{Layer::driver, check_ofed_age},   AdapterCheck{Layer::driver, check_ofed_build},
    AdapterCheck{Layer::driver, check_driver},     AdapterCheck{Layer::modules, check_core_modules},
    AdapterCheck{Layer::nodes, check_nodes},       AdapterCheck{Layer::provider, check_provider},
    AdapterCheck{Layer::provider, check_mana},     AdapterCheck{Layer::port, check_ports},
    AdapterCheck{Layer::address, check_partition}, AdapterCheck{Layer::address, check_gids},
};

constexpr std::array host_checks{
    HostCheck{Layer::hardware, check_any_adapter},
    HostCheck{Layer::driver, check_network_direct},
    HostCheck{Layer::modules, check_image},
    HostCheck{Layer::address, check_duplicate_mac},
    HostCheck{Layer::address, check_ipoib_address, true},
    HostCheck{Layer::names, check_names},
    HostCheck{Layer::limits, check_memlock, true},
    HostCheck{Layer::settings, check_device_settings, true},
    HostCheck{Layer::settings, check_gid_settings, true},
    HostCheck{Layer::settings, check_peer_memory, true},
};

// A fault of the host shows on each adapter, and is told once.
void add_remark(Remarks& remarks, Remark remark, Layer layer) {
    remark.layer = layer;
    if (!contains(remarks, remark))
        remarks.push_back(std::move(remark));
}

// Up to the first layer with an error.
Remarks climb_layers(const Facts& facts, const Adapter& adapter) {
    Remarks remarks;
    for (const auto& [layer, run] : adapter_checks) {
        if (facts.blind.contains(layer)) {
            add_remark(remarks,
                       unknown("the layer '" + std::string{to_string(layer)} + "' and those above it were not checked"),
                       layer);
            break;
        }
        for (auto& remark : run(facts, adapter))
            add_remark(remarks, std::move(remark), layer);
        if (std::any_of(remarks.begin(), remarks.end(), [](const Remark& r) { return r.level == Level::error; }))
            break;
    }
    return remarks;
}

Examined examine(const Facts& facts, const Adapter& adapter, Remarks& told) {
    constexpr std::array by_level{Status::ok, Status::unknown, Status::warning, Status::error};
    Examined examined{&adapter, Status::ok, why_not_for_jobs(facts, adapter), {}};
    const bool unused = !examined.why_unused.empty();
    for (auto& remark : climb_layers(facts, adapter)) {
        examined.status = std::max(examined.status, by_level.at(static_cast<std::size_t>(remark.level)));
        if (remark.is_fault())
            examined.faults.push_back(remark);
        // Whoever made a VF means it to work, if not on this host.
        if (unused && remark.code == "no-guid")
            remark.level = Level::warning;
        if (!unused || remark.code == "no-guid")
            add_remark(told, remark, remark.layer);
    }
    if (unused && (examined.status != Status::ok || !why_never_for_jobs(facts, adapter).empty()))
        examined.status = Status::unused;
    else
        examined.why_unused.clear();
    return examined;
}

} // namespace

std::string_view to_string(Examined::Status status) {
    constexpr std::array names{"ok", "unused", "unknown", "warning", "error"};
    return names.at(static_cast<std::size_t>(status));
}

std::string Diagnosis::word() const {
    constexpr std::array words{"ok", "unknown", "warning", "error"};
    return words.at(static_cast<std::size_t>(remarks.empty() ? Level::note : remarks.front().level));
}

Diagnosis diagnose(const Facts& facts) {
    Diagnosis diagnosis;
    Remarks& remarks = diagnosis.remarks;
    for (const auto& adapter : facts.adapters)
        diagnosis.adapters.push_back(examine(facts, adapter, remarks));
    for (const auto& [layer, run, needs_device] : host_checks)
        if (!facts.blind.contains(layer) && (!needs_device || facts.has_device()))
            for (auto& remark : run(facts))
                add_remark(remarks, std::move(remark), layer);
    for (const auto& [layer, message] : facts.unread)
        add_remark(remarks, unknown(message), layer);

    std::stable_sort(remarks.begin(), remarks.end(), [](const Remark& a, const Remark& b) {
        return a.level != b.level ? a.level > b.level : a.layer < b.layer;
    });
    return diagnosis;
}

Finding as_finding(const Remark& fault) {
    const Fix& fix = fault.fix;
    return {fault.code, fault.level == Level::error ? Severity::error : Severity::warning, fault.device, fault.saw,
            fix.advice +
                (fix.commands.empty() ? "" : (fix.as_root ? " As root: " : " Run: ") + join(fix.commands, "; "))};
}

} // namespace rdmaname
