// What `doctor` says.
#pragma once

#include "doctor/diagnosis.h"

#include <nlohmann/json_fwd.hpp>

namespace rdmaname {

std::string diagnosis_text(const Diagnosis& diagnosis);
std::string diagnosis_json(const Diagnosis& diagnosis);

// Of the faults among the remarks. In the text, those that differ only in what was seen share one explanation.
std::string faults_text(const Remarks& remarks);
nlohmann::ordered_json faults_json(const Remarks& remarks);

} // namespace rdmaname
