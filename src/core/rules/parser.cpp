#include "rules/parser.h"

#include "model/text.h"
#include "rules/decode.h"

#include <numeric>

namespace rdmaname {
namespace {

using Source = Placeholder::Source;
using namespace std::string_view_literals;

constexpr unsigned largest_number = 1'000'000;
constexpr unsigned most_gpus = 256;
constexpr unsigned most_per_gpu = 32;
constexpr std::size_t most_positions = 1024;

bool looks_like_udev(std::string_view line) {
    const auto key = line.substr(0, line.find_first_of("=!+{ \t"));
    const std::vector<std::string_view> udev_keys{"ACTION",  "SUBSYSTEM", "SUBSYSTEMS", "KERNEL",  "KERNELS",
                                                  "DRIVERS", "ATTR",      "ATTRS",      "ENV",     "GOTO",
                                                  "LABEL",   "PROGRAM",   "RUN",        "DEVPATH", "IMPORT"};
    const auto word = line.substr(0, line.find_first_of(" \t"));
    return contains(udev_keys, key) && word.find('=') != std::string_view::npos;
}

enum class Takes { one, list };

// The numbers are sorted, and none may be repeated.
std::vector<unsigned> numbers_option(const Word& word, unsigned least, Takes takes, unsigned most = largest_number) {
    std::set<unsigned> numbers;
    for (const auto& value : word.values)
        numbers.insert(parse_number<unsigned>(value).value_or(most + 1));
    if (numbers.empty() || word.negated || *numbers.begin() < least || *numbers.rbegin() > most ||
        (word.values.size() > 1 && takes == Takes::one))
        throw SyntaxError{fmt::format("{} needs one number from {} to {}{}", quote(word.key), least, most,
                                      takes == Takes::list ? ", or a list of them" : ""),
                          "Write it as in " + lower(word.key) + "=8."};
    if (numbers.size() < word.values.size())
        throw SyntaxError{"a number stands twice in " + quote(word.key), "Keep one."};
    return {numbers.begin(), numbers.end()};
}

// "3", "0-3" or "none".
std::vector<unsigned> gpu_range(const std::string& value) {
    constexpr unsigned highest_gpu = most_gpus - 1;
    if (lower(value) == "none")
        return {};
    const auto ends = split(value, '-');
    const auto first = parse_number<unsigned>(ends.front());
    const auto last = parse_number<unsigned>(ends.back());
    if (!first || !last || ends.size() > 2 || *last < *first || *last > highest_gpu)
        throw SyntaxError{
            fmt::format("{} is not a GPU's number up to {}, a range of them or 'none'", quote(value), highest_gpu),
            "Write it as in serves=1,0,3,2 or serves=0-3,4-7."};
    std::vector<unsigned> gpus(*last - *first + 1);
    std::iota(gpus.begin(), gpus.end(), *first);
    return gpus;
}

// An unquoted value with a blank is split into words, so the hint may suggest quotes.
SyntaxError unknown_word(const Word& word, const Word& previous) {
    auto known = Condition::keys();
    known.insert(known.end(), {"start", "expect", "per_gpu", "gpus", "serves", "optional", "fabric", "altname"});
    std::string hint = suggest(lower(word.key), known);
    if (word.values.empty() && lower(previous.key).starts_with("dmi.") && !hint.starts_with("Did you mean"))
        hint = "If it is part of the value before it, quote the value: " +
               printable(previous.key + "=" + spell_value(previous.values.back() + " " + word.key)) + ".";
    return {"unknown condition or option " + quote(word.key), hint};
}

bool flag_option(const Word& word) {
    if (!word.values.empty())
        throw SyntaxError{quote(word.key) + " takes no value", "Write it alone, or leave it out."};
    return true;
}

void add_word(Rule& rule, const Word& word, const Word& previous, std::set<std::string>& options) {
    const std::string key = lower(word.key);
    if (Condition::is_key(key)) {
        rule.conditions.emplace_back(word);
        return;
    }
    if (key == "start") {
        rule.start = numbers_option(word, 0, Takes::one).front();
    } else if (key == "expect") {
        rule.expect = numbers_option(word, 0, Takes::list);
        if (rule.expect.back() == 0)
            rule.expect.clear();
    } else if (key == "per_gpu") {
        rule.per_gpu = numbers_option(word, 1, Takes::one, most_per_gpu).front();
    } else if (key == "gpus") {
        rule.gpu_counts = numbers_option(word, 1, Takes::list, most_gpus);
    } else if (key == "serves") {
        if (word.values.empty() || word.negated)
            throw SyntaxError{"'serves' needs the GPUs of each address", "Write it as in serves=1,0,3,2."};
        std::ranges::transform(word.values, std::back_inserter(rule.serves), gpu_range);
    } else if (key == "altname") {
        rule.altname = flag_option(word);
    } else if (key == "optional") {
        rule.optional = flag_option(word);
    } else if (key == "fabric") {
        rule.fabric = flag_option(word);
    } else {
        throw unknown_word(word, previous);
    }
    if (!options.insert(key).second)
        throw SyntaxError{quote(key) + " is given twice", "Keep one."};
}

std::vector<PciAddress> positions_of(const Rule& rule) {
    const auto is_list = [](const Condition& c) { return c.key() == "pci" && !c.negated(); };
    const std::string example = "Write it as in mlx5_rail{pos} pci=0000:18:00.0,0000:40:00.0, or use {n}.";
    if (std::ranges::count_if(rule.conditions, is_list) != 1)
        throw SyntaxError{"{pos} needs exactly one pci= list in its rule", example};

    std::vector<PciAddress> positions;
    std::set<PciAddress> seen;
    for (const auto& glob : std::ranges::find_if(rule.conditions, is_list)->globs()) {
        const auto address = PciAddress::parse(glob);
        if (!address)
            throw SyntaxError{"{pos} needs exact addresses, and " + quote(glob) + " is a glob", example};
        if (!seen.insert(*address).second)
            throw SyntaxError{address->str() + " stands twice in the list that {pos} counts", "Correct one of them."};
        if (positions.size() == most_positions)
            throw SyntaxError{fmt::format("{{pos}} counts more than {} addresses", most_positions),
                              "Use {n}, or several rules with start=."};
        positions.push_back(*address);
    }
    return positions;
}

// The wrong kind of file has an error on every line, and the first few say it all.
constexpr std::size_t most_errors_shown = 20;

void add_error(Rules& rules, const std::string& origin, const SyntaxError& error) {
    rules.errors.push_back({Code::rules, Severity::error, "", origin + ": " + error.what(), error.suggestion()});
}

void add_lines(Rules& rules, const std::string& path, const std::string& text, bool shipped) {
    std::size_t number = 0;
    std::size_t errors = 0;
    for (const auto line : split(text, '\n')) {
        number++;
        const auto id = [&] { return RuleId{path, static_cast<unsigned>(number)}; };
        try {
            if (auto rule = parse_rule(line)) {
                rule->id = id();
                rule->shipped = shipped;
                rules.list.push_back(std::move(*rule));
            }
        } catch (const SyntaxError& error) {
            if (++errors <= most_errors_shown)
                add_error(rules, id().str(), error);
        }
        if (rules.list.size() > most_rules || errors > most_rules) {
            rules.list.erase(rules.list.begin() + static_cast<long>(std::min(most_rules, rules.list.size())),
                             rules.list.end());
            throw SyntaxError{fmt::format("there are more than {} rules; reading stops at line {}", most_rules, number),
                              "Use globs, comma lists and {n} to need fewer."};
        }
    }
    if (errors > most_errors_shown)
        throw SyntaxError{count_of(errors - most_errors_shown, "more line") + " with errors", "Is this a rule file?"};
}

void add_file(Rules& rules, const RuleFile& file, bool shipped) {
    const std::string path = printable(file.path);
    try {
        if (!file.problem.empty())
            throw SyntaxError{file.problem, "Make it a readable text file of at most 1 MiB, or remove it."};
        add_lines(rules, path, decode_text(file.bytes), shipped);
    } catch (const SyntaxError& error) {
        add_error(rules, path, error);
    }
}

} // namespace

std::optional<Rule> parse_rule(std::string_view line) {
    line = trim(line);
    if (line.empty() || line.starts_with('#'))
        return std::nullopt;
    if (looks_like_udev(line))
        throw SyntaxError{"this is a udev rule", "'rdmaname import FILE' translates a file of them."};
    const auto words = split_words(line);
    if (!words.front().values.empty())
        throw SyntaxError{"the rule starts with a condition", "Put the name first: mlx5_ib{n} link=infiniband."};

    Rule rule{.id = {}, .name = NameTemplate{words.front().key}, .conditions = {}, .positions = {}};
    std::set<std::string> options;
    for (auto word = words.begin() + 1; word != words.end(); ++word)
        add_word(rule, *word, *std::prev(word), options);

    // A line cut short or wrapped by an editor must not turn into one that renames every device.
    if (rule.conditions.empty())
        throw SyntaxError{"the name " + quote(rule.name.pattern()) + " has no condition",
                          "Add one on the same line; kind=* matches every device."};
    if (rule.name.uses(Source::position))
        rule.positions = positions_of(rule);
    if (options.contains("start") && !rule.name.uses(Source::count) && !rule.name.uses(Source::position))
        throw SyntaxError{"'start' has no effect on the name " + quote(rule.name.pattern()),
                          "Put {n} or {pos} in the name, or leave 'start' out."};
    if (!rule.serves.empty() && rule.positions.empty())
        throw SyntaxError{"'serves' has no effect on the name " + quote(rule.name.pattern()),
                          "Put {pos} in the name, or leave 'serves' out."};
    if (!rule.serves.empty() && rule.serves.size() != rule.positions.size())
        throw SyntaxError{fmt::format("'serves' has {}, and the list of addresses has {}",
                                      count_of(rule.serves.size(), "value"), rule.positions.size()),
                          "Give one for each address, in their order; 'none' is for an adapter that serves no GPU."};
    for (const char* option : {"per_gpu", "gpus"})
        if (options.contains(option) && !rule.follows_gpus() && (rule.serves.empty() || option != "gpus"sv))
            throw SyntaxError{quote(option) + " has no effect on the name " + quote(rule.name.pattern()),
                              "Put {gpu} in the name, or leave " + quote(option) + " out."};
    if (rule.per_gpu > 1 && !rule.name.uses(Source::nth))
        throw SyntaxError{"the name " + quote(rule.name.pattern()) + " is the same for all adapters of one GPU",
                          "Add {nth}, as in efa{gpu}_{nth}."};
    return rule;
}

Rules parse_rules(const RuleFiles& files) {
    std::map<std::string_view, std::pair<const RuleFile*, bool>> by_name;
    for (const auto* layer : {&files.local, &files.shipped})
        for (const auto& file : *layer)
            by_name.try_emplace(base_name(file.path), &file, layer == &files.shipped);

    Rules rules;
    for (const auto& [name, file] : by_name)
        add_file(rules, *file.first, file.second);
    return rules;
}

} // namespace rdmaname
