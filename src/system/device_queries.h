#pragma once

#include "system/child.h"

#include <memory>

namespace rdmaname {

// Asks about one device after another in a child, each within a time limit. After one on which the child hangs or
// crashes, a new child goes on with the next.
class DeviceQueries {
public:
    // Firmware answers within milliseconds or not at all. libibverbs waits 5 s for a node that does not open.
    static constexpr Time limit = std::chrono::seconds{8};

    // The name of the child. That it has a device open is no reason to refuse a rename.
    static constexpr const char* process_name = "rdmaname-probe";

    // Runs in the child, with the device's position. The answer is one line, with its newline.
    using Query = std::function<std::string(std::size_t)>;
    using Answers = std::vector<std::optional<std::string>>;

    DeviceQueries(std::size_t count, Query query) : count_{count}, query_{std::move(query)} {}

    // Starts the work or carries it on, without blocking. Returns whether it is done. Throws Failure.
    bool advance(Time now);
    // It is due again when this is readable, or at the deadline.
    int fd() const { return child_ ? child_->fd() : -1; }
    Time deadline() const { return deadline_; }

    // So far. There is none for a device on which the child hung or crashed.
    const Answers& answers() const { return answers_; }
    // Blocks until there are all.
    const Answers& wait();

private:
    std::size_t count_;
    Query query_;
    std::unique_ptr<Child> child_;
    Time deadline_{};
    Answers answers_;
};

} // namespace rdmaname
