#pragma once

#include "model/text.h"

#include <cstdlib>

namespace rdmaname::test {

// Sets variables, as "A=1 B=2" says, until it is destroyed.
class Settings {
public:
    explicit Settings(const std::string& words) {
        for (const auto word : words_of(words)) {
            names_.emplace_back(word.substr(0, word.find('=')));
            setenv(names_.back().c_str(), std::string{word.substr(word.find('=') + 1)}.c_str(), 1);
        }
    }
    Settings(const Settings&) = delete;
    Settings& operator=(const Settings&) = delete;
    ~Settings() {
        for (const auto& name : names_)
            unsetenv(name.c_str());
    }

private:
    std::vector<std::string> names_;
};

} // namespace rdmaname::test
