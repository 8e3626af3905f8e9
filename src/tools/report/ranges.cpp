#include "report/ranges.h"

#include "model/text.h"

#include <map>
#include <set>

namespace rdmaname {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

// Numerals sort by width and then by value, which keeps "9" before "10", and "01" apart from "1".
struct Numeral {
    std::size_t width = 0;
    std::uint64_t value = 0;

    std::string str() const { return fmt::format("{:0{}}", value, width); }
    bool precedes(const Numeral& next) const {
        return next.value == value + 1 && next.width == std::max(width, std::to_string(next.value).size());
    }
    auto operator<=>(const Numeral&) const = default;
};

// Finds the last number in the host's own label. A number in the domain, as in node7.dc2.example, is the same for all.
std::size_t end_of_number(std::string_view name) {
    const bool is_address = name.find_first_not_of("0123456789.") == std::string_view::npos;
    return name.find_last_of(decimal_digits, is_address ? name.size() : name.find('.')) + 1;
}

std::string ranges_of(const std::set<Numeral>& numerals) {
    std::vector<std::string> ranges;
    for (auto first = numerals.begin(); first != numerals.end();) {
        auto last = first;
        while (std::next(last) != numerals.end() && last->precedes(*std::next(last)))
            ++last;
        ranges.push_back(first->str() + (last == first ? "" : "-" + last->str()));
        first = std::next(last);
    }
    return numerals.size() == 1 ? ranges.front() : "[" + join(ranges, ",") + "]";
}

// Expands "node[001-003,7].site". Returns false if the piece has another form, or there would be too many names.
bool add_unfolded(std::string_view piece, std::size_t most, std::vector<std::string>& names) {
    const auto open = piece.find('[');
    const auto close = piece.find(']');
    if (open == std::string_view::npos) {
        names.emplace_back(piece);
        return names.size() <= most;
    }
    if (close == std::string_view::npos || close < open || has_text(piece.substr(close), "["))
        return false;
    for (const auto range : split(piece.substr(open + 1, close - open - 1), ',')) {
        const auto ends = split(range, '-');
        const auto first = parse_number<std::uint32_t>(ends.front());
        const auto last = parse_number<std::uint32_t>(ends.back());
        if (!first || !last || *last < *first || names.size() + (*last - *first) >= most)
            return false;
        for (std::uint64_t value = *first; value <= *last; value++)
            names.push_back(
                fmt::format("{}{:0{}}{}", piece.substr(0, open), value, ends.front().size(), piece.substr(close + 1)));
    }
    return true;
}

} // namespace

std::vector<std::string> unfold_names(const std::string& folded, std::size_t most) {
    constexpr std::size_t longest_piece = 4096;
    std::vector<std::string> names;
    for (const auto piece : split_outside_brackets(folded, ','))
        if (piece.size() > longest_piece || !add_unfolded(piece, most, names))
            return {folded};
    return names;
}

std::string fold_names(const std::vector<std::string>& names) {
    std::set<std::string> plain;
    std::map<std::pair<std::string, std::string>, std::set<Numeral>> numbered;
    for (const auto& name : names) {
        const std::size_t end = end_of_number(name);
        const auto [head, digits] = split_number(name.substr(0, end));
        if (const auto value = parse_number<std::uint32_t>(digits))
            numbered[{head, name.substr(end)}].insert({digits.size(), *value});
        else
            plain.insert(name);
    }

    std::vector<std::string> pieces{plain.begin(), plain.end()};
    for (const auto& [around, numerals] : numbered)
        pieces.push_back(around.first + ranges_of(numerals) + around.second);
    std::ranges::sort(pieces);
    return join(pieces, ",");
}

} // namespace rdmaname
