// What `selftest` says.
#pragma once

#include "doctor/selftest/selftest.h"

namespace rdmaname {

std::string selftest_text(const Selftest& selftest);
std::string selftest_json(const Selftest& selftest);

} // namespace rdmaname
