// Lines that tie names to PCI addresses.
#pragma once

#include "init/paragraph.h"
#include "model/host.h"

#include <optional>
#include <string>
#include <vector>

namespace rdmaname {

struct Pin {
    std::string stem;
    std::optional<unsigned> number;
    const Device* device = nullptr;
    bool alone = false;    // on its PCI function, so that the address tells it
    std::string options{}; // those of its line that do not depend on the name

    static Pin of(const std::string& name, const Device& device);
    std::string name() const { return stem + (number ? std::to_string(*number) : ""); }
};

// Pins whose numbers follow one another make one line.
Paragraphs pinned_lines(std::vector<Pin> pins);

} // namespace rdmaname
