// How far libibverbs gets with each device.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace rdmaname {

struct SurveyQuestion {
    std::string name;
    bool try_rc = false; // also make a reliable-connected queue pair, and destroy it
};

struct SurveyAnswer {
    enum class Reached { not_tried, no_answer, not_listed, not_opened, no_rc, all };

    Reached reached = Reached::not_tried;
    int error = 0;
};

using Survey = std::map<std::string, SurveyAnswer>;

// It asks in a process of its own. After a device on which that hangs or crashes, the rest are not tried.
Survey survey_devices(const std::vector<SurveyQuestion>& questions);

} // namespace rdmaname
