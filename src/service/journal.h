// What the service tells: to the journal with fields under systemd, and otherwise on standard error.
#pragma once

#include "report/verdict_report.h"

namespace rdmaname {

void tell_verdict(const Verdict& verdict);
void tell_note(const Note& note);
void tell_remark(const std::string& remark);
void tell_failure(const std::string& message);

// The line that `systemctl status` shows.
void set_status(const std::string& line);
void tell_ready();

} // namespace rdmaname
