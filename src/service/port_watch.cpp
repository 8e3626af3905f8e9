#include "service/port_watch.h"

#include "jobs/selection.h"
#include "system/files.h"

#include <algorithm>

namespace rdmaname {
namespace {

// These drivers take a device away from a process that has it open. With others, an unplug or rmmod would wait for us.
bool lets_go(const Card& card) {
    return card.driver == "mlx5_core" || card.driver == "mlx4_core";
}

// OFED's script refuses to restart the drivers while any process has a device open.
bool has_openibd(const Paths& paths) {
    return exists(paths.root + "/etc/init.d/openibd");
}

} // namespace

void PortWatch::follow(const Paths& paths, const Listing& listing, Time now) {
    const auto selected = has_openibd(paths) ? std::set<std::string>{} : select_ports(listing, {}).names();
    decltype(devices_) devices;
    std::vector<std::string> names;
    // VFs come and go by the hundred, and each time all would be opened again.
    for (const auto& listed : listing.devices)
        if (const Device& device = listed.device; selected.contains(device.name) && lets_go(device.card) &&
                                                  (device.card.kind == Kind::physical || listed.on_fabric_line)) {
            devices.emplace_back(device.index, device.name);
            names.push_back(device.name);
        }
    if (devices == devices_ && now < retry_at_.value_or(Time::max()))
        return;

    // What is known of a device that stays holds until the new child reports.
    std::erase_if(states_, [&](const auto& entry) {
        const auto old = std::ranges::find(devices_, entry.first.first, &decltype(devices_)::value_type::second);
        return old == devices_.end() || !contains(devices, *old);
    });
    devices_ = std::move(devices);
    retry_at_.reset();
    child_.reset();
    if (!names.empty())
        child_ = std::make_unique<Child>([&](const Child::Send& send) { in_child_(names, send); });
}

bool PortWatch::collect(Time now) {
    constexpr Time retry_interval = std::chrono::seconds{60};
    if (!child_)
        return false;
    const PortStates before = states_;
    const bool ended = child_->receive().has_value();
    while (const auto line = child_->take_line())
        read_port_report(*line, states_);
    if (ended) {
        child_.reset();
        states_.clear();
        retry_at_ = now + retry_interval;
    }
    return ended || states_ != before;
}

void PortWatch::fill_in(Listing& listing) const {
    for (auto& listed : listing.devices)
        for (auto& port : listed.details.ports)
            if (const auto state = states_.find({listed.device.name, port.number}); state != states_.end())
                port.state = state->second;
}

} // namespace rdmaname
