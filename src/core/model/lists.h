// What std::ranges lacks in C++20.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace rdmaname {

template <typename Range, typename Value, typename Projection = std::identity>
bool contains(const Range& range, const Value& value, Projection projection = {}) {
    return std::ranges::any_of(range, [&](const auto& item) { return std::invoke(projection, item) == value; });
}

auto* find_or_null(auto& range, auto predicate) {
    const auto found = std::find_if(range.begin(), range.end(), predicate);
    return found == range.end() ? nullptr : &*found;
}

auto* find_or_null(auto& range, const auto& value, auto projection) {
    return find_or_null(range, [&](const auto& item) { return std::invoke(projection, item) == value; });
}

template <typename Range, typename Function>
auto mapped(const Range& range, Function function) {
    std::vector<std::remove_cvref_t<std::invoke_result_t<Function, decltype(*range.begin())>>> results;
    std::ranges::transform(range, std::back_inserter(results), function);
    return results;
}

template <typename T>
std::vector<T> filtered(std::vector<T> list, auto predicate) {
    std::erase_if(list, std::not_fn(predicate));
    return list;
}

template <typename T>
void append(std::vector<T>& list, const std::vector<T>& more) {
    list.insert(list.end(), more.begin(), more.end());
}

} // namespace rdmaname
