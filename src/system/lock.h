#pragma once

#include "system/handle.h"
#include "system/paths.h"

#include <chrono>

namespace rdmaname {

// The one lock of all who rename or write. Functions that need it take it as an argument.
class Lock {
public:
    // Well short of the 60 s after which udev complains of a slow helper.
    static constexpr std::chrono::seconds usual_wait{20};

    // Throws Failure; with ETIMEDOUT if the wait ran out.
    explicit Lock(const Paths& paths, std::chrono::seconds wait = usual_wait);

private:
    Fd file_;
};

} // namespace rdmaname
