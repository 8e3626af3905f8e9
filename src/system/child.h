#pragma once

#include "model/host.h"
#include "system/handle.h"

#include <functional>
#include <sys/types.h>

namespace rdmaname {

// Work in a process of its own: a driver that hangs or crashes there takes nothing else with it. The child inherits
// open files, so none is started under a lock.
class Child {
public:
    enum class End { finished, crashed, hung };
    // Sends text to the parent at once, so that it has what came before a hang.
    using Send = std::function<void(const std::string&)>;

    // Throws Failure.
    explicit Child(const std::function<void(const Send&)>& work);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    // Readable when there is news.
    int fd() const { return pipe_.get(); }
    // Takes in the news. Nothing while it is still at work.
    std::optional<End> receive();
    // Returns when there is news, or at that time.
    void await_news(Time deadline) const;
    End wait(Time limit);

    const std::string& received() const { return received_; }
    // Takes the next whole line out of that.
    std::optional<std::string> take_line();

private:
    Fd pipe_;
    pid_t pid_ = -1;
    std::string received_;
    bool finished_ = false;
};

} // namespace rdmaname
