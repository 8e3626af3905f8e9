#pragma once

#include "report/verdict_report.h"
#include "service/probe_child.h"
#include "service/textfile.h"
#include "service/uevents.h"

namespace rdmaname {

// Decides when the service looks at the host, and what it does then. It is called from the loop and never blocks but
// for the lock. A review repairs and records, then has libibverbs asked, then gives the verdict.
class Reviewer {
public:
    explicit Reviewer(Paths paths);

    void on_events(const Uevents::Batch& batch);
    void on_files_changed();
    // Does what is due.
    void work();
    // Records what has settled since the last review.
    void finish();

    // Nothing while the host is at rest.
    std::optional<Time> next_wake() const;
    // Readable when the probe has an answer; -1 if none is running.
    int probe_fd() const { return child_ ? child_->fd() : -1; }

private:
    template <typename Action>
    void guarded(Action action);
    void ask_for_review();
    void wake_at(Time time);
    bool is_foreign(const std::vector<std::string>& devpaths) const;
    View act(bool with_books);
    void review();
    void give_verdict(const Findings& from_probe);

    Paths paths_;
    Time started_;
    std::optional<Time> asked_; // since when a review is wanted
    std::optional<Time> due_;

    std::optional<View> view_; // of the review that waits for the probe
    std::optional<ProbeChild> child_;
    std::optional<std::vector<Trial>> proven_; // what libibverbs opened without fault, with no verbs event since

    std::optional<std::pair<Findings, bool>> told_; // the last verdict in the journal, and whether it had devices
    std::string failure_;
    Textfile textfile_;
};

} // namespace rdmaname
