#pragma once

namespace rdmaname {

// Who asks for a plan, and so how much it may change. Each mode does all that the one before it does.
enum class Mode {
    name_new,         // name new devices, and finish renames that were cut short
    move_provisional, // also move devices that have not settled, whoever renamed them
    undo_foreign,     // also put back a final name that somebody else has changed
    apply,            // also follow changed rules, and settle without a quiet period
    renumber,         // also forget which card had which number
};

} // namespace rdmaname
