// Putting the rules on disk in force, all or nothing.
#pragma once

#include "engine/view.h"

namespace rdmaname {

struct Application {
    enum class Outcome { done, faulty, in_use };

    Outcome outcome = Outcome::done;
    View view;
    Plan plan;         // as it was before the renames
    Findings findings; // the errors among them are why nothing was done
};

// Why the plan of this view cannot be applied, and what it leaves unnamed.
Findings objections(const View& view);

// Throws Failure, after undoing what it did.
Application apply_rules(const Lock& lock, const Paths& paths, Mode mode, bool even_in_use);

} // namespace rdmaname
