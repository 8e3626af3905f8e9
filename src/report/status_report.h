// What `status` shows.
#pragma once

#include "model/listing.h"
#include "report/verdict_report.h"
#include "store/history_file.h"

#include <optional>
#include <string>

namespace rdmaname {

struct Status {
    Verdict verdict;
    Listing listing;
    std::optional<Boot> boot; // this one, if it is in the history
    Findings unread_files;    // they do not count for the verdict
};

std::string status_text(const Status& status);
std::string status_json(const Status& status);

} // namespace rdmaname
