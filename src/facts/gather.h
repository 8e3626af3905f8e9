#pragma once

#include "facts/facts.h"

#include <functional>

namespace rdmaname {

using Variables = std::map<std::string, std::string>;
using Surveyor = std::function<Survey(const std::vector<SurveyQuestion>&)>;

Variables own_variables();

// Changes nothing, loads no module and asks no name service. `surveyor` is empty where libibverbs cannot be asked.
Facts gather_facts(const Paths& paths, Variables variables, const Surveyor& surveyor);

} // namespace rdmaname
