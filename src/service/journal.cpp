#include "service/journal.h"

#include "model/text.h"
#include "report/log.h"

#include <array>
#include <cstdlib>
#include <sys/stat.h>
#include <sys/uio.h>
#include <systemd/sd-daemon.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

namespace rdmaname {

namespace {

// The variable is inherited, so it must also name our own standard error.
bool logs_to_journal() {
    const char* stream = std::getenv("JOURNAL_STREAM");
    struct stat status {};
    return stream && fstat(STDERR_FILENO, &status) == 0 &&
           stream == std::to_string(status.st_dev) + ":" + std::to_string(status.st_ino);
}

void tell(Priority priority, const std::string& message, std::vector<std::string> fields) {
    constexpr std::array levels{LOG_ERR, LOG_WARNING, LOG_NOTICE, LOG_INFO};
    fields.push_back("MESSAGE=" + message);
    fields.push_back("PRIORITY=" + std::to_string(levels.at(static_cast<std::size_t>(priority))));
    fields.emplace_back("SYSLOG_IDENTIFIER=rdmaname");
    std::vector<iovec> parts;
    parts.reserve(fields.size());
    for (auto& field : fields) {
        field = printable(field);
        parts.push_back({field.data(), field.size()});
    }
    if (!logs_to_journal() || sd_journal_sendv(parts.data(), static_cast<int>(parts.size())) < 0)
        log(priority, message);
}

Priority priority_of(const Note& note) {
    if (note.code == "contested")
        return Priority::error;
    return note.code == "repaired" || note.code == "reassigned" ? Priority::warning : Priority::notice;
}

} // namespace

void tell_verdict(const Verdict& verdict) {
    constexpr std::size_t most_spelt_out = 8;
    std::string message = verdict.summary();
    std::vector<std::string> fields{"RDMANAME_EVENT=verdict", "RDMANAME_VERDICT=" + verdict.word(),
                                    "RDMANAME_DEVICES=" + std::to_string(verdict.devices)};
    for (std::size_t i = 0; i < verdict.findings.size(); i++) {
        const Finding& finding = verdict.findings[i];
        if (i < most_spelt_out)
            message += " | " + finding.str();
        for (const auto& field : {"RDMANAME_FINDING=" + finding.code, "RDMANAME_DEVICE=" + finding.device})
            if (!field.ends_with('=') && !contains(fields, field))
                fields.push_back(field);
    }
    const std::map<std::string, Priority> priorities{
        {"ok", Priority::info}, {"warning", Priority::warning}, {"error", Priority::error}};
    tell(priorities.at(verdict.word()), message, std::move(fields));
}

void tell_note(const Note& note) {
    std::vector<std::string> fields{"RDMANAME_EVENT=" + note.code};
    if (!note.device.empty())
        fields.push_back("RDMANAME_DEVICE=" + note.device);
    tell(priority_of(note), note.message, std::move(fields));
}

void tell_remark(const std::string& remark) {
    tell(Priority::notice, remark, {"RDMANAME_EVENT=in-use"});
}

void tell_failure(const std::string& message) {
    tell(Priority::error, message, {"RDMANAME_EVENT=failure"});
}

void set_status(const std::string& line) {
    sd_notify(0, ("STATUS=" + printable(line)).c_str());
}

void tell_ready() {
    sd_notify(0, "READY=1\nSTATUS=looking at the devices");
}

} // namespace rdmaname
