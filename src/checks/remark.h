// What a check has to say.
#pragma once

#include "facts/facts.h"

#include <functional>

namespace rdmaname {

struct Fix {
    std::string advice{};
    std::vector<std::string> commands{}; // shell lines; a word in capitals is for the reader to fill in
    bool as_root = true;

    bool operator==(const Fix&) const = default;
};

struct Remark {
    enum class Level { note, unknown, warning, error };

    Level level = Level::error;
    std::string code{};   // of a warning or an error
    std::string device{}; // empty if it concerns no single device
    std::string saw{};
    std::string why{}; // that matters
    Fix fix{};
    Layer layer = Layer::hardware; // set by the diagnosis

    bool is_fault() const { return level >= Level::warning; }
    bool operator==(const Remark&) const = default;
};

using Remarks = std::vector<Remark>;

inline Remark note(std::string text) {
    return {.level = Remark::Level::note, .saw = std::move(text)};
}

inline Remark unknown(std::string text) {
    return {.level = Remark::Level::unknown, .saw = std::move(text)};
}

inline Remark::Level error_if(bool condition) {
    return condition ? Remark::Level::error : Remark::Level::warning;
}

} // namespace rdmaname
