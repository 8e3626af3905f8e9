#include "system/device_queries.h"

#include "system/machine.h"

#include <sys/prctl.h>

namespace rdmaname {

bool DeviceQueries::advance(Time now) {
    if (child_) {
        const bool ended = child_->receive().has_value();
        while (auto line = child_->take_line()) {
            answers_.push_back(std::move(line));
            deadline_ = now + limit;
        }
        if (answers_.size() < count_ && !ended && now < deadline_)
            return false;
        if (answers_.size() < count_)
            answers_.emplace_back();
        child_.reset();
    }
    if (answers_.size() == count_)
        return true;

    deadline_ = now + limit;
    child_ = std::make_unique<Child>([&](const Child::Send& send) {
        prctl(PR_SET_NAME, process_name);
        for (std::size_t position = answers_.size(); position < count_; position++)
            send(query_(position));
    });
    return false;
}

const DeviceQueries::Answers& DeviceQueries::wait() {
    while (!advance(uptime()))
        child_->await_news(deadline_);
    return answers_;
}

} // namespace rdmaname
