// What `plan` and `apply` show.
#pragma once

#include "naming/plan.h"

namespace rdmaname {

struct PlannedDevice {
    Device device;
    std::string target;
    std::string rule;
    std::vector<std::string> reasons; // only if asked for
};

struct PlanReport {
    enum class Stage { proposed, done, refused };

    Stage stage = Stage::proposed;
    std::vector<PlannedDevice> devices;
    Findings findings;
    bool rules_changed = false;
};

PlanReport report_plan(const Plan& plan, const Findings& findings, PlanReport::Stage stage);

// Adds why each line did or did not match, and why the device has that name.
void explain_plan(PlanReport& report, const Plan& plan, const Rules& rules, const Host& host);

std::string plan_text(const PlanReport& report);
std::string plan_json(const PlanReport& report);

} // namespace rdmaname
