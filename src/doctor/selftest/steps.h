#pragma once

#include "model/host.h"

#include <cerrno>
#include <functional>
#include <stdexcept>

namespace rdmaname {

// For an event or a completion. Real ones take microseconds; retries end after about two seconds.
constexpr Time longest_wait = std::chrono::seconds{5};

// The step that was begun last has failed.
class StepFailure : public std::runtime_error {
public:
    explicit StepFailure(int error, const std::string& detail = "") : std::runtime_error{detail}, error_{error} {}

    int error() const { return error_; }

private:
    int error_;
};

// Called with the name of each step before it is taken, so that a hang has a name too.
using BeginStep = std::function<void(const char*)>;

// libibverbs and librdmacm have three ways to fail: a null pointer, -1, and an errno as the result.
template <typename T>
T* made(T* pointer) {
    if (!pointer)
        throw StepFailure{errno};
    return pointer;
}

inline void done(int result) {
    if (result != 0)
        throw StepFailure{result > 0 ? result : errno};
}

} // namespace rdmaname
