// The verdict in Prometheus's text format. The series are a stable interface, listed in rdmaname.service(8).
#pragma once

#include "jobs/selection.h"
#include "report/verdict_report.h"

namespace rdmaname {

// `listing` has the states of the ports that are followed. `machine` is what machine_type() gives.
std::string metrics_text(const PlanContext& context, const Verdict& verdict, const Listing& listing,
                         const std::string& machine);

} // namespace rdmaname
