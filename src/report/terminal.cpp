#include "report/terminal.h"

#include "model/text.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace rdmaname {

namespace {

bool wants_colour() {
    const char* no_colour = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    return isatty(STDOUT_FILENO) == 1 && !(no_colour && *no_colour != '\0') && terminal &&
           std::string_view{terminal} != "dumb";
}

std::string shown(const std::string& cell) {
    return cell.empty() ? "-" : printable(cell);
}

} // namespace

std::string coloured(Colour colour, const std::string& text) {
    constexpr std::array codes{"\033[1m", "\033[1;31m", "\033[1;33m", "\033[1;32m"};
    static const bool wanted = wants_colour();
    return wanted ? codes.at(static_cast<std::size_t>(colour)) + text + "\033[0m" : text;
}

void print(std::string_view text) {
    // main() asks the stream for errors.
    std::fwrite(text.data(), 1, text.size(), stdout);
}

std::string verdict_word(const Findings& findings) {
    return findings.empty() ? "ok" : count(findings, Severity::error) > 0 ? "error" : "warning";
}

std::string summary_line(const std::string& summary) {
    const std::string word = summary.substr(0, summary.find(':'));
    const Colour colour = word == "ok" ? Colour::green : word == "error" ? Colour::red : Colour::yellow;
    return coloured(colour, word) + summary.substr(word.size()) + "\n";
}

std::string format_table(const std::vector<std::vector<std::string>>& rows) {
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t i = 0; i < row.size(); i++)
            widths[i] = std::max(widths[i], shown(row[i]).size());
    }

    std::string table;
    for (const auto& row : rows) {
        std::string line;
        for (std::size_t i = 0; i < row.size(); i++) {
            const std::string cell = shown(row[i]);
            line += cell + std::string(i + 1 < row.size() ? widths[i] - cell.size() + 2 : 0, ' ');
        }
        table += (table.empty() ? coloured(Colour::bold, line) : line) + "\n";
    }
    return table;
}

std::string format_findings(const Findings& findings) {
    std::string text;
    for (const auto& finding : findings) {
        const Colour colour = finding.severity == Severity::error ? Colour::red : Colour::yellow;
        text += coloured(colour, std::string{to_string(finding.severity)}) + " " + finding.code + ": " +
                printable(finding.message) + "\n";
        if (!finding.hint.empty())
            text += "  " + printable(finding.hint) + "\n";
    }
    return text;
}

} // namespace rdmaname
