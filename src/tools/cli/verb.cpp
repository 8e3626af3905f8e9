#include "cli/verb.h"

#include "monitor/process.h"
#include "store/vpd_cache.h"
#include "system/failure.h"
#include "system/log.h"
#include "system/machine.h"
#include "verdict/missing.h"

#include <getopt.h>

namespace rdmaname {
namespace {

// getopt_long() returns an option's letter, or for those without one a number past all letters.
constexpr int first_long_code = 256;

std::vector<Option> options_of(const Verb& verb) {
    auto options = verb.options;
    options.push_back({"help", nullptr, "Show this help", 'h'});
    return options;
}

// `code` is what getopt_long() has returned.
UsageError bad_option(const std::vector<Option>& options, const std::string& word, int code) {
    if (code == ':')
        return UsageError{quote(word) + " needs a value."};
    const auto names = mapped(options, [](const Option& option) { return std::string{"--"} + option.name; });
    return UsageError{"unknown option " + quote(word) + ". " + suggest(word.substr(0, word.find('=')), names)};
}

// getopt_long() takes any beginning of an option's name.
bool takes_next_word(const std::vector<Verb>& verbs, std::string_view word) {
    const auto takes_value = [&](const Option& o) {
        return o.value && std::string_view{o.name}.starts_with(word.substr(2));
    };
    return word.size() > 2 && word.starts_with("--") &&
           std::ranges::any_of(verbs, [&](const Verb& verb) { return std::ranges::any_of(verb.options, takes_value); });
}

} // namespace

const Verb& take_verb(const std::vector<Verb>& verbs, std::vector<std::string>& arguments) {
    std::size_t position = 0;
    while (position < arguments.size() && arguments[position].starts_with('-'))
        position += takes_next_word(verbs, arguments[position]) ? 2U : 1U;
    if (position >= arguments.size())
        return verbs.front();

    const std::string word = arguments[position];
    arguments.erase(arguments.begin() + static_cast<std::ptrdiff_t>(position));
    if (const Verb* verb = find_or_null(verbs, word, &Verb::name))
        return *verb;
    throw UsageError{"unknown verb " + quote(word) + ". " + suggest(word, mapped(verbs, &Verb::name))};
}

std::vector<std::string> Invocation::values(const std::string& option) const {
    std::vector<std::string> found;
    for (auto [item, end] = options.equal_range(option); item != end; ++item)
        found.push_back(item->second);
    return found;
}

std::optional<std::string> Invocation::value(const std::string& option) const {
    const auto found = values(option);
    return found.empty() ? std::nullopt : std::optional{found.back()};
}

Exit Invocation::exit_for(const Findings& findings) const {
    const bool failed = gravest(findings) >= (has("strict") ? Severity::unknown : Severity::error);
    return failed ? Exit::errors_found : Exit::fine;
}

Invocation parse_arguments(const Verb& verb, std::vector<std::string> arguments, const Platform& platform) {
    const auto options = options_of(verb);
    std::string letters = ":";
    std::vector<option> table;
    for (const auto& known : options) {
        const int code = known.letter != '\0' ? known.letter : first_long_code + static_cast<int>(table.size());
        table.push_back({known.name, known.value ? required_argument : no_argument, nullptr, code});
        if (known.letter != '\0')
            letters += std::string{known.letter} + (known.value ? ":" : "");
    }
    table.push_back({});

    Invocation invocation{platform};
    if (const auto dashes = std::ranges::find(arguments, "--"); verb.runs_command && dashes != arguments.end()) {
        invocation.command.assign(dashes + 1, arguments.end());
        arguments.erase(dashes, arguments.end());
    }
    arguments.insert(arguments.begin(), verb.name);
    auto argv = as_argv(arguments);

    optind = 0;
    for (int code = 0; (code = getopt_long(static_cast<int>(arguments.size()), argv.data(), letters.c_str(),
                                           table.data(), nullptr)) != -1;) {
        const auto row = std::ranges::find(table, code, &option::val);
        if (row == table.end()) {
            const bool letter = code == '?' && optopt > 0 && optopt < first_long_code;
            throw bad_option(options,
                             letter ? std::string{'-', static_cast<char>(optopt)}
                                    : argv[static_cast<std::size_t>(optind) - 1],
                             code);
        }
        invocation.options.emplace(row->name, optarg ? optarg : "");
    }
    invocation.operands.assign(argv.begin() + optind, argv.end() - 1);
    if (verb.operands.empty() && !invocation.operands.empty())
        throw UsageError{"unexpected argument " + quote(invocation.operands.front()) + "."};
    return invocation;
}

std::string verb_help(const Verb& verb) {
    constexpr std::size_t column = 23;
    std::string text = "Usage: rdmaname " + verb.name + " [OPTION...]" + (verb.operands.empty() ? "" : " ") +
                       verb.operands + "\n\n" + verb.summary + ".\n\n";
    for (const auto& option : options_of(verb)) {
        std::string left = option.letter != '\0' ? std::string{"  -"} + option.letter + ", --" : "      --";
        left += std::string{option.name} + (option.value ? std::string{" "} + option.value : "");
        left.resize(std::max(column, left.size() + 2), ' ');
        text += left + option.help + "\n";
    }
    return text + "\nSee rdmaname(8).\n";
}

void require_root(const Platform& platform, const std::string& verb) {
    if (!platform.is_root)
        throw Failure{"permission denied: 'rdmaname " + verb + "' must be run as root", EACCES};
}

void read_vpds_if_root(const Platform& platform) {
    const Paths& paths = platform.paths;
    try {
        if (platform.is_root && !is_outside_host_namespace(paths) && !is_out_of_udevs_reach(paths))
            learn_from_all_vpds(paths);
    } catch (const Failure& failure) {
        log_warning(failure.what());
    }
}

void explain_if_no_devices(const Host& host) {
    if (host.devices.empty())
        log_info(why_no_devices(host));
}

} // namespace rdmaname
