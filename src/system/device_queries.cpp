#include "system/device_queries.h"

#include "system/machine.h"

#include <sys/prctl.h>

namespace rdmaname {

bool DeviceQueries::advance(Time now) {
    if (child_) {
        const bool ended = child_->receive().has_value();
        const std::string& text = child_->received();
        for (auto end = text.find('\n', taken_); end != std::string::npos; end = text.find('\n', taken_)) {
            answers_.emplace_back(text.substr(taken_, end + 1 - taken_));
            taken_ = end + 1;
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

    taken_ = 0;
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
