#include "laws.h"

#include "model/text.h"
#include "remembering.h"

namespace rdmaname::exhaustive {
namespace {

bool passes(const Findings& findings) {
    return gravest(findings) < Severity::error;
}

bool tells_of(const Findings& findings, Code code, const std::string& name) {
    return std::ranges::any_of(
        findings, [&](const Finding& f) { return f.code == code && (f.device == name || has_text(f.message, name)); });
}

bool has_card_in_other_netns(const World& world) {
    return contains(world.hardware, Condition::in_other_netns, &Hardware::condition);
}

Step step_for(Remedy remedy, const Finding& finding, const World& world) {
    using Kind = Step::Kind;
    constexpr std::array kinds{Kind::accept, Kind::accept_force, Kind::waive_by_name, Kind::apply, Kind::renumber};
    const auto part = static_cast<std::size_t>(std::ranges::find(world.hardware, finding.device, &Hardware::name) -
                                               world.hardware.begin());
    return Step{kinds.at(static_cast<std::size_t>(remedy)), remedy == Remedy::waive_device ? part : 0};
}

class Judge {
public:
    explicit Judge(const World& world) : world_{world}, view_{look_at(world)} {}

    Breaches judge() {
        for (std::size_t p = 0; p < world_.size(); p++) {
            recorded_name_stays(p);
            name_goes_to_no_other(p);
            loss_is_missed(p);
            gpu_has_its_card(p);
            edit_is_told(p);
            new_name_is_told(p);
        }
        nothing_else_is_missed();
        passing_node_runs_jobs();
        refusal_fails_the_check();
        whole_machine_is_ok();
        for (const auto& finding : view_.verify_fabric)
            advice_works(finding);
        return std::move(breaches_);
    }

private:
    using Excuse = Memory::Excuse;

    void require(bool holds, unsigned law, const char* kind, const std::string& subject = "") {
        if (!holds)
            breaches_.push_back({law, kind, subject});
    }

    const Hardware& own(std::size_t p) const { return world_.hardware[p]; }
    const std::string& label(std::size_t p) const { return world_.part(p).label; }
    bool is_counted(std::size_t p) const { return world_.part(p).basis == Part::Basis::count; }
    bool is_waived(std::size_t p) const {
        return world_.memory[p].excuse == Excuse::waived || world_.memory[p].excuse == Excuse::waived_by_name;
    }
    // Whether the product has had all that it needs to give the part the name that it has on a whole machine.
    bool can_be_told(std::size_t p) const {
        return !world_.misled && world_.part(p).has_rule() && !(is_counted(p) && world_.shifted) &&
               (world_.part(p).is_required() || !world_.model->is_vm);
    }
    const std::string& whole_name(std::size_t p) const { return world_.part(p).name.at(world_.in_force); }

    void recorded_name_stays(std::size_t p) {
        const std::string& recorded = world_.memory[p].name;
        require(recorded.empty() || !own(p).is_listed() || own(p).name == recorded, 1,
                "a card that is there lacks its recorded name", label(p) + " is " + own(p).name);
    }

    void name_goes_to_no_other(std::size_t p) {
        for (std::size_t other = 0; other < world_.size() && view_.settled; other++) {
            const std::string& name = own(other).name;
            if (other != p && own(other).is_listed())
                require(name != world_.memory[p].name && (name != whole_name(p) || !can_be_told(p)), 2,
                        "a card has the name of another", label(other) + " is " + name);
        }
    }

    void loss_is_missed(std::size_t p) {
        const Memory& memory = world_.memory[p];
        if (!own(p).is_absent() || !world_.part(p).is_required() || world_.misled ||
            (!world_.part(p).has_rule() && !view_.settled))
            return;
        if ((is_counted(p) || !world_.part(p).has_rule()) && !memory.recorded && !is_count_short(world_))
            return;
        if (memory.excuse == Excuse::none)
            require(tells_of(view_.verify, Code::missing, memory.name), 3, "a loss is not missing", label(p));
        if (is_waived(p) && memory.recorded)
            require(tells_of(view_.verify, Code::waived, memory.name), 3, "a waiver is not told", label(p));
    }

    void nothing_else_is_missed() {
        bool excused = view_.settled && !world_.misled && !has_nameless_card(world_);
        for (std::size_t p = 0; p < world_.size(); p++)
            if (own(p).is_absent() && world_.part(p).is_required())
                excused = excused && (is_waived(p) ||
                                      (world_.memory[p].excuse == Excuse::written_off && !rules_ask_for(world_, p)));
        require(!excused || !has_code(view_.verify, Code::missing), 3, "something is missing though all is excused");
    }

    bool works(const std::string& name) const {
        const auto device = std::ranges::find(world_.hardware, name, &Hardware::name);
        return device != world_.hardware.end() && device->condition == Condition::sound;
    }

    void passing_node_runs_jobs() {
        if (!passes(view_.verify_fabric))
            return;
        for (const auto& name : view_.job)
            require(works(name), 4, "exec hands out a port that does not work", name);
        for (const auto& job : view_.job_of_gpu)
            require(job.empty() == view_.job.empty() && std::ranges::all_of(job, [&](auto& n) { return works(n); }), 4,
                    "exec --gpu fails, or hands out a port that does not work");
        require(!view_.job.empty() || has_code(view_.verify_fabric, Code::port_down), 4,
                "verify --fabric does not say that it has checked no port");
    }

    void refusal_fails_the_check() {
        require(!view_.exec_refuses || has_card_in_other_netns(world_) || !passes(view_.verify_fabric), 11,
                "exec refuses, and verify --fabric passes");
    }

    void new_name_is_told(std::size_t p) {
        const std::string& last = world_.memory[p].name_in_last_boot;
        if (own(p).is_listed() && !last.empty() && own(p).name != last && !view_.provisional.contains(own(p).name))
            require(gravest(view_.verify) >= Severity::warning, 10,
                    "a name differs from the last boot's, and verify --strict passes", label(p));
    }

    void gpu_has_its_card(std::size_t p) {
        const auto gpu = world_.part(p).gpu;
        const bool may_be_waived = own(p).is_broken() && world_.memory[p].excuse == Excuse::perhaps;
        if (!gpu || own(*gpu).is_absent() || world_.misled || !view_.settled || may_be_waived)
            return;
        unsigned number = 0;
        for (std::size_t earlier = 0; earlier < *gpu; earlier++)
            number += !world_.part(earlier).card && !own(earlier).is_absent() ? 1U : 0U;
        const Job& job = view_.job_of_gpu.at(number);
        if (own(p).name == whole_name(p) && own(p).is_listed() && !is_waived(p)) {
            require(view_.gpus.at(own(p).name) == std::vector{number}, 5, "list gives a card another GPU", label(p));
            require(job.empty() || job == Job{own(p).name}, 5, "exec gives a GPU other cards than its own", label(p));
        } else if (is_waived(p) && !job.empty()) {
            const Job nearest = cards_beside(*gpu);
            require(nearest.empty() || job == nearest, 5, "a GPU whose card is waived lacks the nearest", label(p));
        }
    }

    // Those for jobs that share its root port.
    Job cards_beside(std::size_t gpu) const {
        Job names;
        for (std::size_t p = 0; p < world_.size(); p++)
            if (contains(view_.job, own(p).name) &&
                world_.part(p).endpoint.path.front() == world_.part(gpu).endpoint.path.front())
                names.push_back(own(p).name);
        std::ranges::sort(names);
        return names;
    }

    // That a typo costs no name is law 1.
    void edit_is_told(std::size_t p) {
        if (!own(p).is_listed() || !view_.settled || world_.misled)
            return;
        const std::string& former = world_.memory[p].former;
        require(former.empty() || own(p).name == former || tells_of(view_.verify, Code::name_changed, "was " + former),
                9, "a name differs from the last boot's, and verify does not say so", label(p));
        require(!world_.spoilt_in_force || own(p).name != whole_name(p) || has_code(view_.verify, Code::names_none), 9,
                "verify does not tell of a typo", label(p));
    }

    bool is_due(Code code) const {
        return (code == Code::order && world_.shifted) || (code == Code::names_none && world_.spoilt_in_force) ||
               (code == Code::name_changed && world_.renamed) || (code == Code::reassigned && world_.reassigned);
    }

    void whole_machine_is_ok() {
        if (!is_whole(world_) || !view_.settled || world_.misled)
            return;
        for (std::size_t p = 0; p < world_.size(); p++)
            require(!own(p).is_listed() || !can_be_told(p) || own(p).name == whole_name(p), 6,
                    "the machine is whole, and a card lacks its name", label(p) + " is " + own(p).name);
        for (const auto& finding : view_.verify)
            require(is_due(finding.code), 6, "the machine is whole, and verify has a finding", finding.message);
    }

    void advice_works(const Finding& finding) {
        for (const Remedy remedy : finding.fix.remedies) {
            // That advice is for when no job runs.
            if (remedy == Remedy::renumber && has_card_in_other_netns(world_))
                continue;
            // After an unrecorded shift a neighbour can have both the name and the address that the waiver is for.
            if (remedy == Remedy::accept_force && world_.misled && world_.has_shifted_buses && works(finding.device))
                continue;
            const Step step = step_for(remedy, finding, world_);
            World after = world_;
            after.on_disk = after.in_force;
            after.spoilt_on_disk.reset();
            take(step, after);
            // The rules of a machine that now passes for a smaller one can ask for the same card, with other advice.
            const auto is_the_same = [&](const Finding& f) {
                return f.code == finding.code && f.message == finding.message &&
                       (!after.misled || contains(f.fix.remedies, remedy));
            };
            require(std::ranges::none_of(look_at(after).verify_fabric, is_the_same), 8, "advice does not help",
                    finding.str());
        }
    }

    const World& world_;
    View view_;
    Breaches breaches_;
};

void check_apply(Breaches& breaches, const World& before, const Step& step, const World& after) {
    const auto promised = run_plan(before, step.mode());
    for (std::size_t p = 0; p < before.size(); p++) {
        const std::string& label = before.part(p).label;
        if (!before.hardware[p].is_listed())
            continue;
        // The service looks again after `apply`, and may tell a newcomer from an absent card while names are
        // provisional.
        const bool may_move = before.misled && !after.state().settling.done() && !entry_of(after, p);
        if (!may_move && after.hardware[p].name != (promised ? promised->at(p) : before.hardware[p].name))
            breaches.push_back({7, "apply does not do what plan says", label});
        // One whose GPU is written off has no line, unless the shipped rules know its board.
        const auto gpu = before.part(p).gpu;
        const bool lost_its_line = gpu && before.hardware[*gpu].is_absent() && !before.model->spoilt.empty();
        // After an unrecorded shift it can have an absent card's address, and new rules then leave it unnamed.
        const bool is_in_doubt = before.misled && before.has_shifted_buses && before.in_force != after.in_force;
        if (entry_of(before, p) && !entry_of(after, p) && !lost_its_line && !is_in_doubt)
            breaches.push_back({7, "apply loses the entry of a card that is there", label});
    }
}

} // namespace

Breaches check_state(const World& world) {
    return Judge{world}.judge();
}

Breaches check_step(const World& before, const Step& step, const World& after, const Findings& printed) {
    Breaches breaches;
    if (step.is_apply())
        check_apply(breaches, before, step, after);
    if (step.kind == Step::Kind::accept_force && passes(printed) && !passes(look_at(after).verify_fabric))
        breaches.push_back({4, "accept --force passes, and verify --fabric fails", ""});
    return breaches;
}

} // namespace rdmaname::exhaustive
