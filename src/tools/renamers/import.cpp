#include "renamers/import.h"

#include "model/text.h"
#include "renamers/scripts.h"
#include "renamers/udev_match.h"
#include "rules/decode.h"
#include "rules/parser.h"

#include <deque>

namespace rdmaname {
namespace {

constexpr const char* by_hand = "Write a rule for these devices by hand, if they need one.";

struct FixedName {
    std::string origin; // "file:line"
    std::string name;
    Ways ways;
};

struct Translated {
    std::vector<FixedName> names; // in the order in which they win
    std::vector<FixedName> kept;  // what a rule with one of rdma-core's policies leaves alone
    Findings findings;            // udev rules that are left out, and mistakes
};

bool calls_renamer(const UdevPair& pair) {
    return pair.runs() && !find_rename_calls(pair.value).empty();
}

bool computes_names(const std::string& policy) {
    return policy == "NAME_FALLBACK" || policy == "NAME_PCI" || policy == "NAME_ONBOARD" || policy == "NAME_GUID";
}

// In Azure's images the card at 010N is mlx5_ib(N-1), as in our shipped rules.
bool is_from_azure_image(const UdevLine& line, const UdevPair& pair) {
    const auto [stem, digits] = split_number(find_rename_calls(pair.value).front().name);
    const unsigned number = parse_number<unsigned>(digits).value_or(8);
    return stem == "mlx5_ib" && number < 8 && has_text(line.text, fmt::format("010{}:00:00.0", number + 1));
}

std::string fixed_name_of(const UdevLine& line, const UdevPair& pair) {
    const RenameCall call = find_rename_calls(pair.value).front();
    if (!only_renames(pair.value) || std::ranges::count_if(line.pairs, calls_renamer) > 1)
        throw SyntaxError{"its command does more than one plain rename", by_hand};
    if (computes_names(call.policy))
        throw SyntaxError{"the names of " + call.policy + " have no form in our rules",
                          "rdma-core's own rule goes on naming the devices that no rule of ours matches."};
    if (call.policy != "NAME_FIXED")
        throw SyntaxError{quote(call.policy) + " is not a policy of rdma_rename, so this udev rule never worked",
                          by_hand};
    if (!contains(std::vector<std::string>{"%k", "$kernel", "$name", "$env{NAME}", "%E{NAME}", "$$NAME"}, call.subject))
        throw SyntaxError{"it renames " + quote(call.subject) + " and not the device of the event", by_hand};
    if (call.name.find_first_of("%$") != std::string::npos)
        throw SyntaxError{"udev or a shell computes the name " + quote(call.name), "{n} counts devices in PCI order."};
    if (const auto problem = DeviceName::problem(call.name))
        throw SyntaxError{"the name " + quote(call.name) + " " + *problem, by_hand};
    if (lower(call.name) == NameTemplate::keep)
        throw SyntaxError{"the name 'keep' has a meaning of its own in our rules", by_hand};
    return call.name;
}

Ways ways_of(const UdevLine& line, const UdevPair& pair, Ways ways) {
    const LineTerms own = translate_matches(line, &pair);
    if (!own.never.empty())
        throw SyntaxError{own.never, by_hand};
    if (ways.empty())
        throw SyntaxError{"a GOTO before it skips it for every RDMA device that is added", by_hand};
    for (auto& way : ways) {
        append(way, own.terms);
        for (const auto& term : way)
            if (term.key.empty())
                throw SyntaxError{term.problem, by_hand};
    }
    return ways;
}

class Translator {
public:
    explicit Translator(const std::string& file) : file_{printable(file)} {}

    void add_line(const UdevLine& line, const Ways& ways) {
        origin_ = fmt::format("{}:{}", file_, line.number);
        subsystem_guarded_ = subsystem_guarded_ || (line.find("GOTO") && line.find("SUBSYSTEM"));
        const UdevPair* pair = find_or_null(line.pairs, calls_renamer);
        has_rename_ = has_rename_ || (pair && find_rename_calls(pair->value).front().renames());
        try {
            if (pair)
                add_rename(line, *pair, ways);
            else
                check_other(line, ways);
        } catch (const SyntaxError& error) {
            if (pair && is_from_azure_image(line, *pair))
                add(Code::untranslated, Severity::warning,
                    "left out: on Azure the shipped rules give this adapter the same name",
                    "They replace this file: remove it.");
            else
                add(Code::untranslated, Severity::error, std::string{"left out: "} + error.what(), error.suggestion());
        }
    }

    Translated finish() {
        // If the file has an explicit rename, its other commands probably do something else.
        for (const std::size_t position : has_rename_ ? other_commands_ : std::vector<std::size_t>{}) {
            result_.findings[position].severity = Severity::warning;
            result_.findings[position].fix = "Keep that udev rule, unless the command renames a device.";
        }
        // PROGRAM acts while the rules are matched and RUN after all of them, and the first to act wins.
        result_.names.insert(result_.names.end(), by_run_.begin(), by_run_.end());
        return std::move(result_);
    }

private:
    void add(Code code, Severity severity, const std::string& message, const std::string& hint) {
        result_.findings.push_back({code, severity, "", origin_ + ": " + message, hint});
    }

    // Once the file is gone, rdma-core's own rule would rename the devices that this one leaves alone.
    void add_exemptions(const UdevLine& line, const UdevPair& pair, const Ways& ways) {
        const LineTerms own = translate_matches(line, &pair);
        if (!own.never.empty() || ways.empty())
            return;
        Terms terms = ways.front();
        append(terms, own.terms);
        std::vector<std::string> lost;
        for (const auto& term : terms)
            if (ways.size() == 1 && term.negated && !term.key.empty())
                result_.kept.push_back(
                    {origin_, std::string{NameTemplate::keep}, {{{term.key, term.values, false, ""}}}});
            else
                lost.push_back(term.key.empty() ? term.match : term.str());
        std::erase(lost, "");
        if (!lost.empty() || ways.size() > 1)
            add(Code::untranslated, Severity::warning,
                "it exempts " + (lost.empty() ? "some devices" : "devices by " + list_in_words(lost)) +
                    ", and that is lost when the file is removed",
                "rdma-core's own rule would then rename them. Write a 'keep' rule for those devices.");
    }

    void add_rename(const UdevLine& line, const UdevPair& pair, const Ways& ways) {
        if (const auto calls = find_rename_calls(pair.value); calls.size() == 1 && !calls.front().renames()) {
            add(Code::untranslated, Severity::warning, "left out: NAME_KERNEL renames nothing",
                "A 'keep' rule stops rdma-core from renaming a device.");
            return;
        }
        if (computes_names(find_rename_calls(pair.value).front().policy))
            add_exemptions(line, pair, ways);
        FixedName fixed{origin_, fixed_name_of(line, pair), ways_of(line, pair, ways)};
        if (!line.find("SUBSYSTEM") && !subsystem_guarded_ && !line.find("ATTR"))
            add(Code::udev_mistake, Severity::warning,
                "it has no SUBSYSTEM match, so udev also ran it for other devices",
                "Our rules see only RDMA devices, so the translation is not affected.");
        if (is_from_azure_image(line, pair))
            add(Code::untranslated, Severity::warning, "on Azure the shipped rules give this adapter the same name",
                "There the translation is not needed.");
        for (const auto& other : line.pairs)
            if (&other != &pair && !other.is_match() && other.key != "GOTO" && other.key != "LABEL")
                add(Code::untranslated, Severity::warning, "left out: " + quote(other.str()),
                    "Keep that part as a udev rule.");

        if (pair.key != "RUN")
            result_.names.push_back(std::move(fixed));
        else if (pair.op == "+=")
            by_run_.push_back(std::move(fixed));
        else
            by_run_.push_front(std::move(fixed)); // it clears the commands before it
    }

    // A udev rule that calls no known renamer may still have been meant to rename.
    void check_other(const UdevLine& line, const Ways& ways) {
        if (!line.problem.empty() && (has_text(line.text, "rdma") || has_text(line.text, "infiniband")))
            throw SyntaxError{"udev ignores this rule: " + line.problem, by_hand};
        const UdevPair* subsystem = line.find("SUBSYSTEM");
        const bool for_rdma = subsystem ? subsystem->op == "==" && subsystem->pattern_matches("infiniband")
                                        : subsystem_guarded_ && !ways.empty();
        for (const auto& pair : line.pairs) {
            if (for_rdma && pair.key == "NAME" && !pair.is_match())
                throw SyntaxError{"NAME= has no effect on an RDMA device, so this udev rule never worked", by_hand};
            if (for_rdma && pair.runs()) {
                other_commands_.push_back(result_.findings.size());
                throw SyntaxError{"it runs " + quote(pair.value) + ", and what that does cannot be told from here",
                                  by_hand};
            }
        }
    }

    std::string file_;
    std::string origin_;
    bool subsystem_guarded_ = false;
    bool has_rename_ = false;
    std::vector<std::size_t> other_commands_; // the positions of their findings
    std::deque<FixedName> by_run_;
    Translated result_;
};

Translated translate_udev_rules(const std::string& file, const std::vector<UdevLine>& lines) {
    Flow flow{lines};
    Translator translator{file};
    for (const auto& line : lines) {
        translator.add_line(line, flow.enter(line));
        flow.leave(line);
    }
    return translator.finish();
}

bool asks(const Terms& way, std::string_view key) {
    return std::ranges::any_of(way, [&](const Term& t) { return t.key == key && !t.negated; });
}

bool by_board_alone(const FixedName& fixed) {
    return std::ranges::all_of(
        fixed.ways, [](const Terms& way) { return asks(way, "board_id") && !asks(way, "pci") && !asks(way, "guid"); });
}

// The board ids that a rule is limited to, in lower case. Empty if it may match any other.
std::vector<std::string> boards_of(const FixedName& fixed) {
    const Term* term =
        find_or_null(fixed.ways.front(), [](const Term& t) { return t.key == "board_id" && !t.negated; });
    if (!term || fixed.ways.size() > 1 || std::ranges::any_of(term->values, has_wildcard))
        return {};
    return Condition{{term->key, false, term->values}}.globs();
}

void add_rule(Imported& imported, const std::string& start, const Terms& terms, const std::string& options = "") {
    imported.text += start;
    for (const auto& term : terms)
        imported.text += " " + term.str();
    imported.text += options + "\n";
    imported.rules++;
}

class RuleWriter {
public:
    RuleWriter(const std::vector<FixedName>& names, const Rules& beside) : beside_{beside} {
        for (const auto& fixed : names) {
            if (const auto [stem, digits] = split_number(fixed.name); by_board_alone(fixed))
                numbers_of_stem_[stem].insert(digits);
            const auto boards = boards_of(fixed);
            for (const auto& board : boards.empty() ? std::vector<std::string>{"*"} : boards)
                last_of_board_[board] = &fixed;
        }
        for (const auto& rule : beside.list)
            installed_.emplace(rule.name.pattern(), &rule);
    }

    void add(const FixedName& fixed, Imported& imported) {
        std::string name = fixed.name;
        std::string options;
        std::string comment = "# " + fixed.origin + "\n";
        if (const auto [stem, digits] = split_number(name); by_board_alone(fixed)) {
            if (!digits.empty() && digits.size() <= 6 && numbers_of_stem_[stem].size() == 1) {
                std::tie(name, options) = as_count(stem, digits);
                comment += "# One fixed name for a board id now has {n}: the first such adapter is " + fixed.name +
                           ", and others get the next numbers.\n";
            } else {
                comment += "# This stays a fixed name, which only one adapter of this board id can have.\n";
            }
        }
        if (name != fixed.name && !has_text(options, "start=") && leave_to_shipped_rule(fixed, name, imported))
            return;
        if (name != fixed.name && options.empty())
            add_rule_by_position(fixed, name, imported);
        if (name == fixed.name)
            check_reuse(fixed, imported.findings);

        imported.text += "\n" + comment;
        for (const auto& way : fixed.ways)
            add_rule(imported, name, way, (way.empty() ? " kind=*" : "") + options);
    }

private:
    std::pair<std::string, std::string> as_count(const std::string& stem, const std::string& digits) const {
        const unsigned start = parse_number<unsigned>(digits).value_or(0);
        const bool padded = digits.size() > 1 && digits.front() == '0';
        const std::string pattern = stem + (padded ? fmt::format("{{n:0{}}}", digits.size()) : "{n}");
        const std::string options = start != 0 ? fmt::format(" start={}", start) : "";
        const auto same_pattern = installed_.find(pattern);
        return {pattern,
                options + (same_pattern != installed_.end() && same_pattern->second->optional ? " optional" : "")};
    }

    // A translation would hide the shipped rule for these boards, which also asks for the link layer. So only the cards
    // that it does not match get a rule, unless a later rule of the file could take the others first.
    bool leave_to_shipped_rule(const FixedName& fixed, const std::string& count, Imported& imported) {
        const auto boards = boards_of(fixed);
        const auto names_board = [&](const Rule& rule, const std::string& board) {
            const auto own = std::ranges::find(rule.conditions, "board_id", &Condition::key);
            return rule.name.pattern() == count && own != rule.conditions.end() && contains(own->globs(), board);
        };
        const Rule* shipped = find_or_null(beside_.list, [&](const Rule& rule) {
            return std::ranges::any_of(boards, [&](const auto& board) { return names_board(rule, board); });
        });
        if (!shipped)
            return false;
        const bool is_left =
            std::less{}(last_of_board_["*"], &fixed) && std::ranges::all_of(boards, [&](const auto& b) {
                return last_of_board_[b] == &fixed && names_board(*shipped, b);
            });
        imported.findings.push_back({Code::untranslated, Severity::warning, "",
                                     fixed.origin + ": the shipped rules already give " + count + " to this board",
                                     is_left ? "It is left to them, so keep them switched on."
                                             : "It is translated, since it has other boards or a later rule could take "
                                               "its adapters. Add the link= that is meant."});
        if (is_left && contains(shipped->conditions, "pci_id", &Condition::key)) {
            Terms others = fixed.ways.front();
            for (const auto& condition : shipped->conditions)
                if (condition.key() == "link" || condition.key() == "pci_id")
                    others.push_back({condition.key(), condition.values(), condition.key() == "pci_id", ""});
            imported.text += "\n# " + fixed.origin + ", for the adapters that the shipped rules do not match.\n";
            add_rule(imported, count, others);
        }
        return is_left;
    }

    // A counting rule before the shipped {pos} rule of the same name would close the gap that a missing card must
    // leave.
    void add_rule_by_position(const FixedName& fixed, const std::string& count, Imported& imported) const {
        const auto shipped = installed_.find(count.substr(0, count.find('{')) + "{pos}");
        if (shipped == installed_.end() || !count.ends_with("{n}"))
            return;
        Rule rule = *shipped->second;
        rule.expect.clear(); // The shipped rule checks the count, whichever rule names its cards.
        imported.text +=
            "\n# " + fixed.origin + ", on Azure: as in the shipped rules, a missing adapter leaves a gap.\n";
        for (const auto& way : fixed.ways)
            add_rule(imported, rule.as_written(), way);
    }

    void check_reuse(const FixedName& fixed, Findings& findings) {
        const auto [first, fresh] = first_use_.try_emplace(fixed.name, &fixed);
        if (!fresh && first->second->ways != fixed.ways)
            findings.push_back(
                {Code::udev_mistake, Severity::error, "",
                 fixed.origin + ": the name " + fixed.name + " is also given by " + first->second->origin,
                 "Both rules are translated. Where both devices are present only one can have it: change one name."});
    }

    const Rules& beside_;
    std::map<std::string, const FixedName*> last_of_board_; // "*" stands for any board
    std::map<std::string, std::set<std::string>> numbers_of_stem_;
    std::map<std::string, const Rule*> installed_;
    std::map<std::string, const FixedName*> first_use_;
};

} // namespace

Imported import_udev_rules(const std::string& file, std::string_view bytes, const Rules& beside) {
    const auto keep_to_limits = [](std::size_t rules, std::size_t size) {
        if (rules > most_rules || size > largest_rule_file)
            throw SyntaxError{fmt::format("it has, or would become, more than {} rules or 1 MiB", most_rules),
                              "Import it in parts."};
    };
    const auto lines = parse_udev_rules(decode_text(bytes));
    keep_to_limits(lines.size(), 0);
    const Translated translated = translate_udev_rules(file, lines);

    Imported imported{"# Imported from " + printable(file) + ". Remove its renames once this file is in force.\n", 0,
                      translated.findings};
    RuleWriter writer{translated.names, beside};
    for (const auto& fixed : translated.names) {
        writer.add(fixed, imported);
        keep_to_limits(imported.rules, imported.text.size());
    }
    for (const auto& kept : translated.kept) {
        imported.text += "\n# " + kept.origin + " leaves these their kernel names.\n";
        add_rule(imported, kept.name, kept.ways.front());
        keep_to_limits(imported.rules, imported.text.size());
    }
    for (const auto& finding : imported.findings)
        if (const auto comment = "\n# " + finding.message + "\n";
            imported.text.size() + comment.size() <= largest_rule_file)
            imported.text += comment;
    return imported;
}

} // namespace rdmaname
