#include "daemon/journal.h"

#include "model/text.h"
#include "system/log.h"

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
    return stream && fstat(STDERR_FILENO, &status) == 0 && stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

void send_to_journal(const LogEvent& event) {
    std::vector<std::string> fields{"MESSAGE=" + event.message, fmt::format("PRIORITY={}", event.priority),
                                    "SYSLOG_IDENTIFIER=rdmaname", "RDMANAME_EVENT=" + to_string(event.code)};
    append(fields, mapped(event.fields, printable));
    std::vector<iovec> parts;
    parts.reserve(fields.size());
    for (auto& field : fields)
        parts.push_back({field.data(), field.size()});
    if (sd_journal_sendv(parts.data(), static_cast<int>(parts.size())) < 0)
        log_warning("cannot write to the journal: " + event.message);
}

int priority_of(const Note& note) {
    if (note.code == Code::contested)
        return LOG_ERR;
    return note.code == Code::repaired || note.code == Code::reassigned || note.code == Code::link_down ? LOG_WARNING
                                                                                                        : LOG_NOTICE;
}

} // namespace

void start_service_log() {
    start_log("rdmaname");
    if (!logs_to_journal()) {
        log_to_terminal();
        return;
    }
    log_to_syslog();
    send_events_to(send_to_journal);
}

void log_verdict(const Verdict& verdict) {
    constexpr std::size_t most_spelt_out = 8;
    std::string message = verdict.summary();
    std::vector<std::string> fields{"RDMANAME_VERDICT=" + verdict.word(),
                                    fmt::format("RDMANAME_DEVICES={}", verdict.devices)};
    if (verdict.stable_boots)
        fields.push_back(fmt::format("RDMANAME_STABLE_BOOTS={}", *verdict.stable_boots));
    for (std::size_t i = 0; i < verdict.findings.size(); i++) {
        const Finding& finding = verdict.findings[i];
        if (i < most_spelt_out)
            message += " | " + finding.str();
        for (const auto& field : {"RDMANAME_FINDING=" + to_string(finding.code), "RDMANAME_DEVICE=" + finding.device})
            if (!field.ends_with('=') && !contains(fields, field))
                fields.push_back(field);
    }
    const Severity severity = gravest(verdict.findings);
    const int priority = severity == Severity::error ? LOG_ERR : severity == Severity::warning ? LOG_WARNING : LOG_INFO;
    log_event({priority, Code::verdict, message, fields});
}

void log_note(const Note& note) {
    LogEvent event{priority_of(note), note.code, note.message};
    if (!note.device.empty())
        event.fields.push_back("RDMANAME_DEVICE=" + note.device);
    log_event(event);
}

void log_failure(const std::string& message) {
    log_event({LOG_ERR, Code::failure, message});
}

void set_status(const std::string& line) {
    sd_notify(0, ("STATUS=" + printable(line)).c_str());
}

void notify_ready() {
    sd_notify(0, "READY=1\nSTATUS=looking at the devices");
}

} // namespace rdmaname
