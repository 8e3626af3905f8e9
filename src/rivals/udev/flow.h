// Which devices reach a line of a udev rules file, past the GOTOs before it.
#pragma once

#include "rivals/udev/terms.h"

#include <map>

namespace rdmaname {

// Any of these must hold. None: the line is never reached.
using Ways = std::vector<Terms>;

class Flow {
public:
    explicit Flow(const std::vector<UdevLine>& lines);

    // For each line in order: first enter(), which says how it is reached, then leave().
    const Ways& enter(const UdevLine& line);
    void leave(const UdevLine& line);

private:
    Ways here_{Terms{}};
    std::map<std::string, Ways> jumps_;            // those that have yet to land, by label
    std::map<std::string, std::size_t> last_line_; // of each label
};

} // namespace rdmaname
