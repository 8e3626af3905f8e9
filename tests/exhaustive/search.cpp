#include "search.h"

#include "laws.h"
#include "model/text.h"

#include <iostream>
#include <unordered_set>

namespace rdmaname::exhaustive {
namespace {

// The machine has passed for another in them, as the limits in rdmaname.naming(7) allow. Such a history stays
// excused, so their share grows with each step.
constexpr std::size_t most_excused_percent_a_step = 7;

struct Story {
    World world;
    std::vector<Step> steps;
};

// Breadth first, so the first breach of a kind has the shortest history. A state that breaks a law is not followed.
class Search {
public:
    explicit Search(const Model& model) : model_{model} { visit({first_world(model), {}}, {}, true); }

    // Returns whether it found a new state.
    bool take_one_more_step(bool is_last) {
        const std::size_t known = seen_.size();
        for (const Story& from : std::exchange(frontier_, {}))
            for (const Step& step : possible_steps(from.world))
                follow(from, step, !is_last);
        return seen_.size() > known;
    }

    std::size_t states() const { return seen_.size(); }
    std::size_t excused() const { return excused_; }
    std::size_t steps_taken() const { return steps_taken_; }
    std::size_t kinds_of_breach() const { return reported_.size(); }

private:
    void follow(const Story& from, const Step& step, bool keep) {
        Story to = from;
        to.steps.push_back(step);
        steps_taken_++;
        try {
            const Findings printed = take(step, to.world);
            visit(to, check_step(from.world, step, to.world, printed), keep);
        } catch (const std::exception& error) {
            report(to, {0, "the product fails", error.what()});
        }
    }

    void visit(const Story& history, Breaches breaches, bool keep) {
        // Among ten million states, two share a hash once in some 400,000 runs.
        const bool is_new = seen_.insert(std::hash<std::string>{}(history.world.key())).second;
        if (is_new && history.world.running)
            append(breaches, check_state(history.world));
        excused_ += is_new && history.world.misled ? 1U : 0U;
        for (const auto& breach : breaches)
            report(history, breach);
        if (is_new && keep && breaches.empty())
            frontier_.push_back(history);
    }

    void report(const Story& history, const Breach& breach) {
        if (!reported_.insert(breach.kind).second)
            return;
        std::vector<std::string> steps;
        for (const Step& step : history.steps)
            steps.push_back(step.str(model_));
        std::cout << "FAIL  " + model_.name + " " + breach.str() + "\n        after: " + join(steps, "; ") + "\n"
                  << std::flush;
    }

    const Model& model_;
    std::vector<Story> frontier_;
    std::unordered_set<std::size_t> seen_;
    std::set<std::string> reported_;
    std::size_t steps_taken_ = 0;
    std::size_t excused_ = 0;
};

void show(const World& world) {
    for (std::size_t p = 0; p < world.size(); p++)
        if (!world.hardware[p].name.empty())
            std::cout << "    " << world.part(p).label << " is " << world.hardware[p].name << "\n";
    for (const auto& finding : world.running ? look_at(world).verify_fabric : Findings{})
        std::cout << "    " << to_string(finding.severity) << " " << to_string(finding.code) << ": " << finding.str()
                  << "\n";
}

} // namespace

bool explore(const Model& model, unsigned most_steps) {
    Search search{model};
    unsigned steps = 0;
    bool has_news = true;
    while (has_news && steps < most_steps)
        has_news = search.take_one_more_step(++steps == most_steps);
    const bool passes = search.kinds_of_breach() == 0 &&
                        100 * search.excused() <= most_excused_percent_a_step * steps * search.states();
    std::cout << fmt::format("{:6}{}: {} states and {} transitions within {}{}; {} states ({}%) are excused from laws "
                             "2, 3, 5, 6 and 9",
                             passes ? "ok" : "FAIL", model.name, search.states(), search.steps_taken(),
                             count_of(steps, "step"), has_news ? "" : ", and no new state after that", search.excused(),
                             100 * search.excused() / search.states())
              << std::endl;
    return passes;
}

bool replay(const Model& model, const std::string& history) {
    World world = first_world(model);
    bool lawful = true;
    for (const auto text : split(history, ';')) {
        const auto steps = possible_steps(world);
        const auto step = std::ranges::find_if(steps, [&](const Step& s) { return s.str(model) == trim(text); });
        if (step == steps.end())
            throw std::invalid_argument{quote(trim(text)) + " is no step that can be taken there"};
        const World before = world;
        const Findings printed = take(*step, world);
        Breaches breaches = check_step(before, *step, world, printed);
        append(breaches, world.running ? check_state(world) : Breaches{});
        std::cout << trim(text) << "\n";
        show(world);
        for (const auto& breach : breaches)
            std::cout << "    FAIL  " << breach.str() << "\n";
        lawful = lawful && breaches.empty();
    }
    return lawful;
}

} // namespace rdmaname::exhaustive
