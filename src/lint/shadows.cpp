#include "lint/lint.h"
#include "lint/value_set.h"

#include <unordered_map>

namespace rdmaname {

namespace {

using Line = std::vector<ValueSet>;

// Comparing every line with every earlier one would take quadratic time. So each is filed under the values of one of
// its conditions, as far as they are plain text, and a later line looks only under the beginnings of its own.
class Index {
public:
    void add(const Line& line, std::size_t number) {
        const ValueSet* best = nullptr;
        for (const auto& set : line)
            if (!set.condition().negated() && !matches_all(set) && (!best || load(set) < load(*best)))
                best = &set;
        if (!best) {
            file("", number);
            return;
        }
        for (const auto& glob : best->condition().globs())
            file(label(*best, glob), number);
    }

    std::set<std::size_t> candidates(const Line& line) const {
        std::set<std::size_t> found;
        const auto look_under = [&](const std::string& text) {
            if (const auto drawer = drawers_.find(text); drawer != drawers_.end())
                found.insert(drawer->second.begin(), drawer->second.end());
        };
        look_under("");
        for (const auto& set : line)
            for (std::string text = label(set, set.condition().globs().front());
                 text.size() > set.condition().key().size(); text.pop_back())
                look_under(text);
        return found;
    }

    static bool matches_all(const ValueSet& set) {
        return !set.condition().negated() && set.condition().globs().front() == "*";
    }

private:
    static constexpr std::size_t drawer_size = 16;
    static constexpr std::size_t longest_label = 32;

    static std::string label(const ValueSet& set, const std::string& glob) {
        return set.condition().key() + "=" + glob.substr(0, std::min(longest_label, glob.find_first_of("*?[\\")));
    }

    std::size_t load(const ValueSet& set) const {
        const auto drawer = drawers_.find(label(set, set.condition().globs().front()));
        return drawer == drawers_.end() ? 0 : drawer->second.size();
    }

    void file(const std::string& text, std::size_t number) {
        if (auto& drawer = drawers_[text]; drawer.size() < drawer_size)
            drawer.push_back(number);
    }

    std::unordered_map<std::string, std::vector<std::size_t>> drawers_;
};

bool shadows(const Line& earlier, const Line& later) {
    return std::all_of(earlier.begin(), earlier.end(), [&](const ValueSet& needed) {
        return Index::matches_all(needed) || std::any_of(later.begin(), later.end(), [&](const ValueSet& given) {
                   return given.condition().key() == needed.condition().key() && needed.follows_from(given);
               });
    });
}

} // namespace

Findings find_shadowed(const Rules& rules, const Audience& reported) {
    Findings findings;
    std::vector<Line> lines;
    Index index;
    for (const auto& rule : rules.lines) {
        const Line& line = lines.emplace_back(value_sets(rule));
        const auto candidates = index.candidates(line);
        const auto winner =
            std::find_if(candidates.begin(), candidates.end(), [&](std::size_t n) { return shadows(lines[n], line); });
        if (winner == candidates.end() && !line.empty())
            index.add(line, lines.size() - 1);
        if (winner != candidates.end() && reported(rule))
            findings.push_back(
                {"shadowed", Severity::warning, "",
                 rule.origin + " never decides: " + rules.lines[*winner].origin + " matches all its devices first",
                 "Put the narrower line first; files are read in the order of their names."});
    }
    return findings;
}

} // namespace rdmaname
