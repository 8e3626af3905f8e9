#include "jobs/consumers.h"

#include "jobs/variables.h"
#include "model/text.h"

#include <array>

namespace rdmaname {

namespace {

bool also_selects(NameMatching matching, const std::string& entry, const std::string& other) {
    if (matching == NameMatching::prefix)
        return lower(other).starts_with(lower(entry));
    return matching == NameMatching::substring && entry.find(other) != std::string::npos;
}

// The start that the chosen names share, if no other name has it.
std::optional<std::string> exact_prefix(const Selection& selection) {
    std::string prefix = selection.chosen.front().name;
    for (const auto& item : selection.chosen)
        prefix.erase(std::ranges::mismatch(prefix, item.name).in1, prefix.end());
    const auto is_selected = [&](const std::string& other) {
        return also_selects(NameMatching::prefix, prefix, other);
    };
    return prefix.empty() || std::ranges::any_of(selection.others, is_selected) ? std::nullopt : std::optional{prefix};
}

void add_variable(Environment& environment, const DeviceVariable& variable, const Selection& selection) {
    const std::string name{variable.name};
    const auto warn = [&](const std::string& text) { environment.warnings.push_back(name + ": " + text); };
    auto list = variable.with_ports ? selection.ports() : selection.devices();
    if (variable.lists_are_new && list.size() > 1) {
        if (const auto prefix = exact_prefix(selection))
            list = {*prefix};
        else
            warn("before release 2.6.0 a list selects nothing; names with a prefix of their own avoid that");
    }
    if (list.size() > variable.most_entries) {
        warn(
            fmt::format("only {} of these {}{}", variable.most_entries, list.size(),
                        variable.fails_past_most ? " entries are given, since it fails on more" : " entries are read"));
        list.resize(variable.fails_past_most ? variable.most_entries : list.size());
    }
    environment.variables.emplace_back(name, std::string{variable.exact_mark} + join(list, {&variable.separator, 1}));

    for (const auto& item : selection.chosen) {
        if (item.name.size() > variable.longest_name)
            warn(fmt::format("{} is longer than {} bytes and will not be found", item.name, variable.longest_name));
        for (const auto& other : selection.others)
            if (variable.exact_mark.empty() && also_selects(variable.matching, item.name, other))
                warn(item.name + " also selects " + printable(other) + ", since " + std::string{variable.consumers[0]} +
                     (variable.matching == NameMatching::prefix ? " matches by prefix" : " matches by substring") +
                     "; numbers of one width, as from {n:02}, avoid that");
    }
}

} // namespace

std::vector<std::string> consumer_names() {
    std::vector<std::string> names;
    for (const auto& variable : device_variables)
        for (const auto consumer : variable.consumers)
            if (!consumer.empty() && !contains(names, consumer))
                names.emplace_back(consumer);
    return names;
}

Environment environment_for(const std::vector<std::string>& consumers, const Selection& selection) {
    return environment_for(consumers, selection, selection);
}

Environment environment_for(const std::vector<std::string>& consumers, const Selection& selection,
                            const Selection& own) {
    Environment environment{{}, selection.warnings};
    for (const auto& glob : selection.unmatched)
        environment.warnings.push_back("no device matches " + quote(glob));
    for (const auto& finding : selection.ports_down)
        environment.warnings.push_back(finding.message);
    const auto is_wanted = [&](std::string_view consumer) { return contains(consumers, consumer); };
    for (const auto& variable : device_variables)
        if (!own.chosen.empty() && std::ranges::any_of(variable.consumers, is_wanted))
            add_variable(environment, variable, variable.stays_whole ? selection : own);
    return environment;
}

std::string export_lines(const Environment& environment) {
    std::string text;
    // The names are DeviceNames and need no quotes, but zsh expands a leading "=".
    for (const auto& [name, value] : environment.variables)
        text += "export " + name + "=" + (value.starts_with('=') ? "'" + value + "'" : value) + "\n";
    return text;
}

std::string assignment_lines(const Environment& environment) {
    std::string text;
    for (const auto& [name, value] : environment.variables)
        text += name + "=" + value + "\n";
    return text;
}

} // namespace rdmaname
