#pragma once

#include "model/host.h"
#include "system/handle.h"

#include <functional>
#include <sys/types.h>

namespace rdmaname {

// Work in a process of its own: a driver that hangs or crashes there takes nothing else with it. The child inherits
// open files, so none is started under a lock. It may load a vendor's code, and so drops its capabilities.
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
    End wait(Time limit);
    // Whether it computes, or waits for a CPU, and is not asleep in the kernel.
    bool is_running() const;
    // Ends one whose work is done, and waits for that. Otherwise the program that `exec` becomes would inherit it.
    void reap();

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
