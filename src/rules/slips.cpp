#include "rules/slips.h"

#include "model/text.h"

#include <algorithm>

namespace rdmaname {

namespace {

// Where the two first differ.
std::size_t common_start(std::string_view a, std::string_view b) {
    return static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

bool is_another_number(const Condition& condition, char typed, char real) {
    const auto is_hex = [](char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); };
    if (condition.key() == "pci" || condition.key() == "pci_id" || condition.key() == "guid")
        return is_hex(typed) && is_hex(real);
    if (condition.is_about_machine() && real >= 'A' && real <= 'Z')
        return is_letter(typed);
    return is_digit(typed) && is_digit(real);
}

bool is_slip_of(const Condition& condition, std::string_view typed, std::string_view real) {
    const std::string folded = lower(real);
    const std::size_t at = common_start(typed, folded);
    if (!differ_by_one_slip(typed, folded))
        return false;
    const bool is_mistaken = typed.size() == folded.size() && typed.substr(at + 1) == folded.substr(at + 1);
    return !is_mistaken || !is_another_number(condition, typed[at], real[at]);
}

} // namespace

bool differ_by_one_slip(std::string_view a, std::string_view b) {
    const std::size_t same = common_start(a, b);
    a.remove_prefix(same);
    b.remove_prefix(same);
    if (a.size() != b.size())
        return a.size() > b.size() ? a.substr(1) == b : a == b.substr(1);
    return !a.empty() && (a.substr(1) == b.substr(1) || (a[0] == b[1] && a[1] == b[0] && a.substr(2) == b.substr(2)));
}

bool misses_by_one_slip(const Condition& condition, const std::string& glob, const std::string& fact) {
    // Most short values are one slip from another that is meant, as NUMA node 1 is from 10.
    constexpr std::size_t shortest = 3;
    const std::string_view core = trim(glob, "*");
    if (condition.negated() || condition.key() == "numa" || condition.key() == "cpus" || has_wildcard(core) ||
        core.size() < shortest)
        return false;
    const bool open_start = glob.starts_with('*');
    const bool open_end = glob.ends_with('*');
    for (std::size_t start = 0; start < (open_start ? fact.size() : 1); start++)
        for (const std::size_t size : {core.size() - 1, core.size(), core.size() + 1}) {
            const auto part = std::string_view{fact}.substr(start, open_end ? size : fact.size());
            // Beside a star, another character only makes another family of values.
            const std::string folded = lower(part);
            if ((!open_start || folded.starts_with(core.front())) && (!open_end || folded.ends_with(core.back())) &&
                is_slip_of(condition, core, part))
                return true;
        }
    return false;
}

} // namespace rdmaname
