#include "rules/rule_files.h"

#include "model/text.h"
#include "rules/decode.h"
#include "rules/parse_line.h"
#include "rules/syntax_error.h"

namespace rdmaname {

namespace {

// The wrong kind of file has an error on every line, and the first few say it all.
constexpr std::size_t most_errors_shown = 20;

class Parser {
public:
    void add_file(const RuleFile& file, bool shipped) {
        shipped_ = shipped;
        const std::string path = printable(file.path);
        try {
            if (!file.problem.empty())
                throw SyntaxError{file.problem, "Make it a readable text file of at most 1 MiB, or remove it."};
            add_lines(path, decode_text(file.bytes));
        } catch (const SyntaxError& error) {
            add_error(path, error);
        }
    }

    Rules finish() { return std::move(rules_); }

private:
    void add_lines(const std::string& path, const std::string& text) {
        std::size_t number = 0;
        std::size_t errors = 0;
        for (const auto line : split(text, '\n')) {
            number++;
            const auto origin = [&] { return fmt::format("{}:{}", path, number); };
            try {
                if (auto rule = parse_line(line)) {
                    rule->origin = origin();
                    rule->shipped = shipped_;
                    rules_.lines.push_back(std::move(*rule));
                }
            } catch (const SyntaxError& error) {
                if (++errors <= most_errors_shown)
                    add_error(origin(), error);
            }
            if (rules_.lines.size() > most_rules || errors > most_rules) {
                rules_.lines.erase(rules_.lines.begin() + static_cast<long>(std::min(most_rules, rules_.lines.size())),
                                   rules_.lines.end());
                throw SyntaxError{
                    fmt::format("there are more than {} rules; reading stops at line {}", most_rules, number),
                    "Use globs, comma lists and {n} to need fewer."};
            }
        }
        if (errors > most_errors_shown)
            throw SyntaxError{count_of(errors - most_errors_shown, "more line") + " with errors",
                              "Is this a rule file?"};
    }

    void add_error(const std::string& origin, const SyntaxError& error) {
        rules_.errors.push_back({Code::rules, Severity::error, "", origin + ": " + error.what(), error.suggestion()});
    }

    Rules rules_;
    bool shipped_ = false;
};

} // namespace

Rules parse_rules(const RuleFiles& files) {
    std::map<std::string_view, std::pair<const RuleFile*, bool>> by_name;
    for (const auto* layer : {&files.local, &files.shipped})
        for (const auto& file : *layer)
            by_name.try_emplace(base_name(file.path), &file, layer == &files.shipped);

    Parser parser;
    for (const auto& [name, file] : by_name)
        parser.add_file(*file.first, file.second);
    return parser.finish();
}

} // namespace rdmaname
