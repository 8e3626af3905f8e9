// What all output of --json has in common.
#pragma once

#include "model/finding.h"
#include "store/json.h"

namespace rdmaname {

// Members are only ever added, and that does not change the version.
constexpr unsigned document_version = 1;

inline Json findings_json(const Findings& findings) {
    Json list = Json::array();
    for (const auto& finding : findings)
        list.push_back({{"code", finding.code},
                        {"severity", to_string(finding.severity)},
                        {"device", text_or_null(finding.device)},
                        {"message", finding.message},
                        {"hint", finding.hint}});
    return list;
}

} // namespace rdmaname
