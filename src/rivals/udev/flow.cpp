#include "rivals/udev/flow.h"

#include "model/text.h"

#include <utility>

namespace rdmaname {

namespace {

// Past these a line would become a page of rules, and the time would no longer follow the file's size.
constexpr std::size_t most_ways = 16;
constexpr std::size_t most_term_bytes = 1024;

std::size_t size_of(const Terms& terms) {
    std::size_t bytes = 0;
    for (const auto& term : terms)
        bytes += term.str().size() + term.problem.size();
    return bytes;
}

bool opposite_at_end(const Terms& a, const Terms& b) {
    if (a.empty() || a.size() != b.size() || !std::equal(a.begin(), a.end() - 1, b.begin()))
        return false;
    Term flipped = a.back();
    flipped.negated = !flipped.negated;
    return flipped == b.back();
}

// Where the two sides of a guard meet again, its terms drop out.
void add_way(Ways& ways, Terms way) {
    const Terms too_tangled{{"", {}, false, "the GOTOs before it are too tangled to follow"}};
    for (;;) {
        const auto other = std::ranges::find_if(ways, [&](const Terms& w) { return opposite_at_end(w, way); });
        if (other == ways.end())
            break;
        ways.erase(other);
        way.pop_back();
    }
    if (ways.size() >= most_ways || size_of(way) > most_term_bytes)
        ways = {too_tangled};
    else if (!contains(ways, way))
        ways.push_back(std::move(way));
}

} // namespace

Flow::Flow(const std::vector<UdevLine>& lines) {
    for (const auto& line : lines)
        if (const UdevPair* label = line.find("LABEL"))
            last_line_[label->value] = line.number;
}

const Ways& Flow::enter(const UdevLine& line) {
    if (const UdevPair* label = line.find("LABEL"))
        if (auto landing = jumps_.extract(label->value))
            for (auto& way : landing.mapped())
                add_way(here_, std::move(way));
    return here_;
}

void Flow::leave(const UdevLine& line) {
    const UdevPair* jump = line.find("GOTO");
    // udev ignores a GOTO that has no label after it.
    if (!jump || last_line_[jump->value] <= line.number)
        return;
    const LineTerms guard = translate_matches(line, nullptr);
    if (!guard.never.empty())
        return;

    for (auto& way : std::exchange(here_, {})) {
        // It goes on if the first term fails, or that holds and the second fails, and so on.
        for (const auto& term : guard.terms) {
            way.push_back(term);
            Terms passing = way;
            passing.back().negated = !term.negated;
            add_way(here_, std::move(passing));
        }
        add_way(jumps_[jump->value], std::move(way));
    }
}

} // namespace rdmaname
