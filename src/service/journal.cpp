#include "service/journal.h"

#include "model/text.h"
#include "system/log.h"

#include <array>
#include <cstdlib>
#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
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

// spdlog's own journal sink has no room for our fields.
class JournalSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
    void sink_it_(const spdlog::details::log_msg& message) override {
        constexpr std::array levels{LOG_DEBUG, LOG_INFO, LOG_NOTICE, LOG_WARNING, LOG_ERR};
        LogFields fields{"MESSAGE=" + std::string{message.payload.data(), message.payload.size()},
                         fmt::format("PRIORITY={}", levels.at(static_cast<std::size_t>(message.level))),
                         "SYSLOG_IDENTIFIER=rdmaname"};
        std::ranges::transform(current_log_fields(), std::back_inserter(fields), printable);
        std::vector<iovec> parts;
        parts.reserve(fields.size());
        for (auto& field : fields)
            parts.push_back({field.data(), field.size()});
        if (const int code = sd_journal_sendv(parts.data(), static_cast<int>(parts.size())); code < 0)
            throw spdlog::spdlog_ex{"cannot write to the journal", -code};
    }

    void flush_() override {}
};

std::string event_field(Code code) {
    return "RDMANAME_EVENT=" + to_string(code);
}

Priority priority_of(const Note& note) {
    if (note.code == Code::contested)
        return Priority::error;
    return note.code == Code::repaired || note.code == Code::reassigned || note.code == Code::link_down
               ? Priority::warning
               : Priority::notice;
}

} // namespace

void log_to_journal_if_connected() {
    if (!logs_to_journal())
        return;
    start_log("rdmaname");
    log_to(std::make_shared<JournalSink>());
}

void log_verdict(const Verdict& verdict) {
    constexpr std::size_t most_spelt_out = 8;
    std::string message = verdict.summary();
    LogFields fields{event_field(Code::verdict), "RDMANAME_VERDICT=" + verdict.word(),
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
    log(severity == Severity::error     ? Priority::error
        : severity == Severity::warning ? Priority::warning
                                        : Priority::info,
        message, fields);
}

void log_note(const Note& note) {
    LogFields fields{event_field(note.code)};
    if (!note.device.empty())
        fields.push_back("RDMANAME_DEVICE=" + note.device);
    log(priority_of(note), note.message, fields);
}

void log_failure(const std::string& message) {
    log(Priority::error, message, {event_field(Code::failure)});
}

void set_status(const std::string& line) {
    sd_notify(0, ("STATUS=" + printable(line)).c_str());
}

void notify_ready() {
    sd_notify(0, "READY=1\nSTATUS=looking at the devices");
}

} // namespace rdmaname
