#pragma once

namespace rdmaname {

// Who asks for a plan, and so how much it may change. Each mode does all that the one before it does.
enum class Mode {
    heal,     // name new devices, and finish renames that were cut short
    arrival,  // move provisional devices, whoever renamed them
    repair,   // undo foreign renames
    apply,    // follow changed rules, and settle without a quiet period
    renumber, // forget who had which number
};

} // namespace rdmaname
