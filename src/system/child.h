#pragma once

#include "model/host.h"
#include "system/handle.h"

#include <functional>
#include <sys/types.h>

namespace rdmaname {

// Work in a process of its own, with a time limit: a driver that hangs or crashes there takes nothing else with it.
class Child {
public:
    enum class End { finished, crashed, hung };
    // Sends text to the parent at once, so that it has what came before a hang.
    using Tell = std::function<void(const std::string&)>;

    // Throws Failure.
    Child(const std::function<void(const Tell&)>& work, Time limit);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    // Readable when there is news.
    int fd() const { return pipe_.get(); }
    Time deadline() const { return deadline_; }
    // Nothing while it is still at work.
    std::optional<End> check(Time now);
    End wait();
    const std::string& told() const { return told_; }

private:
    Fd pipe_;
    pid_t pid_ = -1;
    Time deadline_;
    std::string told_;
    bool finished_ = false;
};

} // namespace rdmaname
