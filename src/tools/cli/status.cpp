#include "admin/examination.h"
#include "admin/unread_files.h"
#include "cli/verb.h"
#include "ports/list_devices.h"
#include "report/ranges.h"
#include "report/terminal.h"
#include "report/verdict_report.h"

namespace rdmaname {
namespace {

struct Status {
    Verdict verdict;
    Listing listing;
    std::optional<Boot> boot; // the current boot, if it is in the history
    Findings unread_files;    // not part of the verdict
};

// These limits keep the output to a screen of 24 lines, or nearly.
constexpr std::size_t most_rows = 12;
constexpr std::size_t most_findings = 4;

struct StatusRow {
    std::string name;
    std::string pci;
    std::string board_id;
    std::string link;
    std::string rule;
    std::string state; // "lent", "missing" or "waived"; empty for a device that is there
};

void json_members(auto& io, const StatusRow& row) {
    io("name", row.name);
    io.nullable("pci", row.pci);
    io.nullable("board_id", row.board_id);
    io.nullable("link", row.link);
    io.nullable("rule", row.rule);
    io("state", row.state.empty() ? "present" : row.state);
}

std::vector<StatusRow> rows_of(const Listing& listing) {
    std::vector<StatusRow> rows;
    for (const ListedDevice* listed : listing.present()) {
        const Card& card = listed->device.card;
        rows.push_back({listed->name(), card.pci ? card.pci->str() : "", card.board_id,
                        std::string{to_string(card.link)}, listed->rule,
                        !listed->device.listed() ? "lent"
                        : listed->waived         ? "waived"
                                                 : ""});
    }
    for (const auto& [name, pci, rule, waived] : listing.missing)
        rows.push_back({name, pci ? pci->str() : "", "", "", rule, waived ? "waived" : "missing"});
    std::ranges::stable_sort(rows, natural_less, &StatusRow::name);
    return rows;
}

// Devices that differ only in their numbers and addresses share a row.
std::vector<StatusRow> folded(const std::vector<StatusRow>& rows) {
    std::vector<StatusRow> kinds;
    std::vector<std::vector<std::string>> names;
    for (const auto& row : rows) {
        const auto key = [](const StatusRow& r) {
            return std::tuple{split_number(r.name).first, r.board_id, r.link, r.rule, r.state};
        };
        const auto kind = static_cast<std::size_t>(std::ranges::find(kinds, key(row), key) - kinds.begin());
        if (kind == kinds.size()) {
            kinds.push_back(row);
            names.emplace_back();
        }
        names[kind].push_back(row.name);
    }
    for (std::size_t kind = 0; kind < kinds.size(); kind++)
        if (names[kind].size() > 1)
            std::tie(kinds[kind].name, kinds[kind].pci) =
                std::pair{fold_names(names[kind]), count_of(names[kind].size(), "device")};
    return kinds;
}

std::string table_of(const Listing& listing) {
    auto rows = rows_of(listing);
    if (rows.size() > most_rows)
        rows = folded(rows);
    const bool has_states = !std::ranges::all_of(rows, &std::string::empty, &StatusRow::state);
    std::vector<std::vector<std::string>> table{{"NAME", "PCI", "BOARD_ID", "LINK", "RULE", "STATE"}};
    for (const auto& [name, pci, board_id, link, rule, state] : rows)
        table.push_back({name, pci, board_id, link, std::string{base_name(rule)}, state});
    for (auto& cells : table)
        cells.resize(cells.size() - (has_states ? 0 : 1));
    return rows.empty() ? "" : "\n" + format_table(table);
}

std::string how_long_held(const Status& status) {
    if (!status.boot)
        return status.verdict.devices > 0 && status.verdict.named ? "This boot is not in the history yet.\n" : "";
    const unsigned boots = status.boot->stable_boots.value_or(0);
    if (boots == 0)
        return "The names have not held in this boot; see 'rdmaname history'.\n";
    return "The names have held for " + count_of(boots, "boot") + ".\n";
}

Findings all_findings(const Status& status) {
    Findings findings = status.verdict.findings;
    append(findings, status.unread_files);
    return findings;
}

// The error `unsettled` comes after the others, since they tell what the names are waiting for.
std::string next_step(const Status& status) {
    Findings findings = all_findings(status);
    std::stable_partition(findings.begin(), findings.end(),
                          [](const Finding& f) { return f.severity == Severity::error && f.code != Code::unsettled; });
    const auto first = std::ranges::find_if(findings, [](const Finding& f) { return !f.fix.advice.empty(); });
    if (first != findings.end())
        return first->fix.hint();
    if (status.verdict.devices > 0 && status.verdict.named == 0U)
        return "No rule names these devices. 'rdmaname init' prints rules for them.";
    return {};
}

std::string status_text(const Status& status) {
    Findings findings = all_findings(status);
    const std::size_t more = findings.size() - std::min(findings.size(), most_findings);
    findings.resize(findings.size() - more);
    for (auto& finding : findings)
        finding.fix = {};
    std::string below = format_findings(findings);
    if (more > 0)
        below += "'rdmaname verify' and 'rdmaname check' show " + count_of(more, "more finding") + ".\n";
    if (const std::string step = next_step(status); !step.empty())
        below += coloured(Colour::bold, "Next:") + " " + printable(step) + "\n";
    return summary_line(status.verdict.summary()) + how_long_held(status) + table_of(status.listing) +
           (below.empty() ? "" : "\n" + below);
}

std::string status_json(const Status& status) {
    Json json = verdict_json(status.verdict);
    json["stable_boots"] = json_of(status.boot ? status.boot->stable_boots : std::nullopt);
    json["devices"] = json_of(rows_of(status.listing));
    json["unread_files"] = findings_json(status.unread_files);
    json["next_step"] = text_or_null(next_step(status));
    return format_json(json);
}

Exit run_status(const Invocation& invocation) {
    const Paths& paths = invocation.paths;
    SystemAdapters adapters{paths, invocation.ask_verbs};
    const auto [context, findings] =
        examine(paths, invocation.kernel, adapters, {.job_ports = invocation.has("fabric")});
    const Boot* boot = context.this_boot();
    const Status status{{context, findings},
                        listing_of(context),
                        boot && boot->settled ? std::optional{*boot} : std::nullopt,
                        find_unread_files(paths)};
    print(invocation.has("json") ? status_json(status) : status_text(status));
    return invocation.exit_for(findings);
}

} // namespace

Verb status_verb() {
    return {"status",
            "",
            "Show the verdict, the names, for how many boots they have held, and what to do next",
            {fabric_option, json_option, strict_option},
            run_status};
}

} // namespace rdmaname
