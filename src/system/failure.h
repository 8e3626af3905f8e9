#pragma once

#include "model/text.h"

#include <cerrno>
#include <cstring>
#include <stdexcept>

namespace rdmaname {

// Something could not be done. what() is a whole message: the action, its object and the cause.
class Failure : public std::runtime_error {
public:
    explicit Failure(const std::string& message, int error = 0) : std::runtime_error{message}, error_{error} {}

    int error() const { return error_; }

private:
    int error_;
};

// "cannot open /x: Permission denied"
inline Failure errno_failure(int error, std::string_view action, std::string_view object) {
    return Failure{"cannot " + std::string{action} + " " + printable(object) + ": " + std::strerror(error), error};
}

} // namespace rdmaname
