#include "rivals/udev/import.h"

#include "model/text.h"
#include "rivals/udev/translation.h"
#include "rules/decode.h"
#include "rules/rule_files.h"
#include "rules/syntax_error.h"

namespace rdmaname {

namespace {

bool asks(const Terms& way, std::string_view key) {
    return std::ranges::any_of(way, [&](const Term& t) { return t.key == key && !t.negated; });
}

bool by_board_alone(const FixedName& fixed) {
    return std::ranges::all_of(
        fixed.ways, [](const Terms& way) { return asks(way, "board_id") && !asks(way, "pci") && !asks(way, "guid"); });
}

class Writer {
public:
    Writer(const std::vector<FixedName>& names, const Rules& beside) {
        for (const auto& fixed : names)
            if (const auto [stem, digits] = split_number(fixed.name); by_board_alone(fixed))
                numbers_of_stem_[stem].insert(digits);
        for (const auto& rule : beside.lines)
            installed_.emplace(rule.name.pattern(), &rule);
    }

    void add(const FixedName& fixed, Imported& imported) {
        std::string name = fixed.name;
        std::string options;
        std::string comment = "# " + fixed.origin + "\n";
        if (const auto [stem, digits] = split_number(name); by_board_alone(fixed)) {
            if (!digits.empty() && digits.size() <= 6 && numbers_of_stem_[stem].size() == 1) {
                std::tie(name, options) = as_count(stem, digits);
                comment += "# One fixed name for a board id became a count: the first such card is " + fixed.name +
                           ", and others get the next numbers.\n";
            } else {
                comment += "# This stays a fixed name, which only one card of this board id can have.\n";
            }
        }
        if (name != fixed.name && options.empty())
            add_line_by_position(fixed, name, imported);
        if (name == fixed.name)
            check_reuse(fixed, imported.findings);

        imported.text += "\n" + comment;
        for (const auto& way : fixed.ways) {
            imported.text += name;
            for (const auto& term : way)
                imported.text += " " + term.str();
            imported.text += (way.empty() ? " kind=*" : "") + options + "\n";
            imported.rules++;
        }
    }

private:
    std::pair<std::string, std::string> as_count(const std::string& stem, const std::string& digits) const {
        const unsigned start = parse_number<unsigned>(digits).value_or(0);
        const bool padded = digits.size() > 1 && digits.front() == '0';
        const std::string pattern = stem + (padded ? fmt::format("{{n:0{}}}", digits.size()) : "{n}");
        const std::string options = start != 0 ? fmt::format(" start={}", start) : "";
        const auto twin = installed_.find(pattern);
        return {pattern, options + (twin != installed_.end() && twin->second->optional ? " optional" : "")};
    }

    // A count that came before the shipped {pos} line of its name would close the gap that a missing card must leave.
    void add_line_by_position(const FixedName& fixed, const std::string& count, Imported& imported) const {
        const auto shipped = installed_.find(count.substr(0, count.find('{')) + "{pos}");
        if (shipped == installed_.end() || !count.ends_with("{n}"))
            return;
        Rule rule = *shipped->second;
        rule.expect.clear(); // The shipped line sees to that, whichever line names its cards.
        imported.text += "\n# " + fixed.origin + ", on Azure: as in the shipped rules, a missing card leaves a gap.\n";
        for (const auto& way : fixed.ways) {
            imported.text += rule.str();
            for (const auto& term : way)
                imported.text += " " + term.str();
            imported.text += "\n";
            imported.rules++;
        }
    }

    void check_reuse(const FixedName& fixed, Findings& findings) {
        const auto [first, fresh] = first_use_.try_emplace(fixed.name, &fixed);
        if (!fresh && first->second->ways != fixed.ways)
            findings.push_back(
                {Code::udev_mistake, Severity::error, "",
                 fixed.origin + ": the name " + fixed.name + " is also given by " + first->second->origin,
                 "Both lines are translated. Where both devices are present only one can have it: change one name."});
    }

    std::map<std::string, std::set<std::string>> numbers_of_stem_;
    std::map<std::string, const Rule*> installed_;
    std::map<std::string, const FixedName*> first_use_;
};

} // namespace

Imported import_udev_rules(const std::string& file, std::string_view bytes, const Rules& beside) {
    const auto too_much = [] {
        return SyntaxError{fmt::format("it has, or would become, more than {} rules or 1 MiB", most_rules),
                           "Import it in parts."};
    };
    const auto lines = parse_udev_rules(decode_text(bytes));
    if (lines.size() > most_rules)
        throw too_much();
    const Translated translated = translate_udev_rules(file, lines);

    Imported imported{"# Imported from " + printable(file) + ". Remove its renames once this file is in force.\n", 0,
                      translated.findings};
    Writer writer{translated.names, beside};
    for (const auto& fixed : translated.names) {
        writer.add(fixed, imported);
        if (imported.rules > most_rules || imported.text.size() > largest_rule_file)
            throw too_much();
    }
    for (const auto& kept : translated.kept) {
        imported.text += "\n# " + kept.origin + " leaves these their kernel names.\n" + kept.name + " " +
                         kept.ways.front().front().str() + "\n";
        if (++imported.rules > most_rules || imported.text.size() > largest_rule_file)
            throw too_much();
    }
    for (const auto& finding : imported.findings)
        if (const auto comment = "\n# " + finding.message + "\n";
            imported.text.size() + comment.size() <= largest_rule_file)
            imported.text += comment;
    return imported;
}

} // namespace rdmaname
