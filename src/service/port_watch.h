#pragma once

#include "ibverbs/port_events.h"
#include "model/listing.h"
#include "system/paths.h"

#include <memory>

namespace rdmaname {

// Follows the states of the job ports for the metrics. A child holds their devices open, so it follows only where that
// stands in nobody's way. It never blocks.
class PortWatch {
public:
    explicit PortWatch(FollowFunction in_child) : in_child_{std::move(in_child)} {}

    // Follows these devices from now on. Throws Failure.
    void follow(const Paths& paths, const Listing& listing, Time now);
    // Returns whether anything has changed.
    bool collect(Time now);
    // Those that are not known stay empty.
    void fill_in(Listing& listing) const;

    // Readable when there is news; -1 if nothing is followed.
    int fd() const { return child_ ? child_->fd() : -1; }
    // When to call follow() again, after the child has ended.
    std::optional<Time> retry_at() const { return retry_at_; }

private:
    FollowFunction in_child_;
    std::vector<std::pair<std::uint32_t, std::string>> devices_; // index and name
    std::unique_ptr<Child> child_;
    std::optional<Time> retry_at_;
    PortStates states_;
};

} // namespace rdmaname
