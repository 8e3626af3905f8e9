#include "service/reviewer.h"

#include "engine/audit.h"
#include "engine/books.h"
#include "engine/pass.h"
#include "naming/settling.h"
#include "report/env_file.h"
#include "report/metrics.h"
#include "service/journal.h"
#include "system/files.h"
#include "system/machine.h"

namespace rdmaname {

namespace {

using namespace std::chrono_literals;

// Events come in bursts, and while udev is at work its helpers have the better claim to the lock.
constexpr Time gather_time = 50ms;
constexpr Time longest_deferral = 3s;

// For this long after a device comes, ib_uverbs may still be loading and other rules may still be renaming.
constexpr Time grace = 10s;

constexpr Time retry_failure = 5s;
constexpr Time retry_recording = 60s;

bool may_pass_by_itself(const Finding& finding) {
    return finding.code == "unusable" || finding.code == "name-changed";
}

void tell_new_notes(const Lock& lock, const Paths& paths, View& view) {
    if (view.dormant() || !view.stored_state)
        return;
    StateFile& stored = *view.stored_state;
    const unsigned before = stored.notes_logged;
    for (const auto& note : stored.state.notes)
        if (note.serial > before) {
            tell_note(note);
            stored.notes_logged = note.serial;
        }
    if (stored.notes_logged != before)
        save_state(lock, paths, stored);
}

} // namespace

Reviewer::Reviewer(Paths paths) : paths_{std::move(paths)}, started_{uptime()}, due_{started_} {}

// Whatever fails, the service stays, says so once, and tries again.
template <typename Action>
void Reviewer::guarded(Action action) {
    try {
        action();
    } catch (const std::exception& error) {
        if (std::exchange(failure_, error.what()) != error.what())
            tell_failure(failure_);
        set_status("error: " + failure_);
        textfile_.withdraw();
        told_.reset();
        wake_at(uptime() + retry_failure);
    }
}

void Reviewer::wake_at(Time time) {
    due_ = std::min(due_.value_or(time), time);
}

void Reviewer::ask_for_review() {
    asked_ = asked_.value_or(uptime());
    wake_at(uptime() + gather_time);
}

void Reviewer::on_files_changed() {
    ask_for_review();
}

void Reviewer::on_events(const Uevents::Batch& batch) {
    if (!batch.relevant)
        return;
    // What the probe says would be of devices that have changed under it.
    child_.reset();
    if (batch.verbs_changed)
        proven_.reset();
    guarded([&] {
        if (!batch.renamed.empty() && is_foreign(batch.renamed))
            act(false);
    });
    ask_for_review();
}

// Most renames are the helper's, and those need no hurry and no lock.
bool Reviewer::is_foreign(const std::vector<std::string>& devpaths) const {
    const auto stored = load_state(paths_);
    if (!stored)
        return false;
    return std::any_of(devpaths.begin(), devpaths.end(), [&](std::string_view devpath) {
        const auto parent = directory_name(directory_name(devpath));
        const auto& devices = stored->state.devices;
        return std::any_of(devices.begin(), devices.end(), [&](const Tracked& t) {
            return t.device.parent == parent && t.claim && !t.claim->keeps() && t.claim->name != base_name(devpath);
        });
    });
}

View Reviewer::act(bool with_books) {
    const Lock lock{paths_};
    Pass pass = run_pass(lock, paths_, {.mode = Mode::repair, .thorough = with_books});
    for (const auto& remark : pass.remarks)
        tell_remark(remark);
    tell_new_notes(lock, paths_, pass.view);
    if (with_books) {
        keep_books(lock, paths_, pass.view);
        keep_env_file(lock, paths_, pass.view);
    }
    return std::move(pass.view);
}

void Reviewer::review() {
    const View& view = view_.emplace(act(true));
    failure_.clear();
    if (const auto due = next_due(view.plan.state))
        wake_at(*due);
    // No event tells that /var is mounted, or has room again.
    if (!view.plan.state.record_taken)
        wake_at(view.now + retry_failure);
    if (view.stored_state && !view.stored_state->record_problem.empty())
        wake_at(view.now + retry_recording);

    const auto trials = trials_for(view.plan.state);
    if (trials.empty() || !view.plan.state.settling.done || proven_ == trials)
        give_verdict({});
    else
        child_.emplace(paths_, trials);
}

void Reviewer::give_verdict(const Findings& from_probe) {
    const View view = std::move(view_.value());
    view_.reset();
    Findings findings = audit(paths_, view);
    append(findings, from_probe);
    const Verdict verdict{view, findings};

    const Settling& settling = view.plan.state.settling;
    const Time sure_at = std::max({started_, settling.last_required, settling.last_optional}) + grace;
    const bool doubtful = view.now < sure_at && std::any_of(findings.begin(), findings.end(), may_pass_by_itself);
    if (!doubtful)
        set_status(verdict.summary());
    if (!doubtful && textfile_.wanted() && !textfile_.publish(metrics_text(view, verdict, machine_type(paths_))))
        wake_at(view.now + retry_recording);
    if (doubtful || (verdict.devices == 0 && findings.empty() && view.now < sure_at))
        wake_at(sure_at);
    else if (const std::pair gist{findings, verdict.devices > 0}; verdict.settled && std::exchange(told_, gist) != gist)
        tell_verdict(verdict);
}

void Reviewer::work() {
    guarded([&] {
        if (child_) {
            const auto findings = child_->result(uptime());
            if (!findings)
                return;
            child_.reset();
            if (findings->empty())
                proven_ = trials_for(view_.value().plan.state);
            give_verdict(*findings);
        }
        const Time now = uptime();
        if (!due_ || now < *due_)
            return;
        due_.reset();
        if (asked_ && now < *asked_ + longest_deferral && udev_is_busy(paths_)) {
            wake_at(now + gather_time);
            return;
        }
        asked_.reset();
        review();
    });
}

void Reviewer::finish() {
    child_.reset();
    guarded([&] { act(true); });
}

std::optional<Time> Reviewer::next_wake() const {
    return child_ ? child_->deadline() : due_;
}

} // namespace rdmaname
