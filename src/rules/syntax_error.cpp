#include "rules/syntax_error.h"

#include "model/text.h"

#include <numeric>

namespace rdmaname {

namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char c : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= b.size(); j++) {
            const std::size_t replace = diagonal + (c == b[j - 1] ? 0 : 1);
            diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, replace}));
        }
    }
    return row.back();
}

} // namespace

std::string suggest(std::string_view word, const std::vector<std::string>& choices) {
    constexpr std::size_t longest_word = 32;
    const std::string* best = nullptr;
    std::size_t least = std::min<std::size_t>(2, word.size() / 2) + 1;
    for (const auto& choice : choices) {
        const bool shortened = word.size() > 2 && choice.starts_with(word);
        const std::size_t distance = shortened ? 1 : edit_distance(word.substr(0, longest_word), choice);
        if (distance < least) {
            least = distance;
            best = &choice;
        }
    }
    return best ? "Did you mean " + quote(*best) + "?" : "Use one of: " + join(choices, ", ") + ".";
}

} // namespace rdmaname
