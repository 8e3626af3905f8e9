// Arguments that several verbs take.
#pragma once

#include "cli/verb.h"
#include "model/port_name.h"

namespace rdmaname {

// Those under --root, if it is given. Throws Failure.
Paths chosen_paths(const Invocation& invocation);

// The values of --machine, and the operands after it, as from a shell's "listings/*". Throws UsageError.
std::vector<std::string> machine_paths(const Invocation& invocation);

// Commas separate too, so that the value of UCX_NET_DEVICES can be passed as it is. Those in a glob's [] do not.
std::vector<std::string> listed_operands(const Invocation& invocation);
// The same, each NAME or NAME:PORT. Throws UsageError.
std::vector<PortName> port_names(const Invocation& invocation);

} // namespace rdmaname
