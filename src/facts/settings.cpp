// The variables by which jobs pick devices: from the environment, and from the files that set them.

#include "facts/sources.h"
#include "model/text.h"

#include <unistd.h>

namespace rdmaname {

namespace {

constexpr std::array<std::string_view, 8> watched_variables{
    "UCX_NET_DEVICES", "UCX_IB_GID_INDEX", "NCCL_IB_HCA",   "NCCL_IB_GID_INDEX",
    "NCCL_IB_DISABLE", "MV2_IBA_HCA",      "HCOLL_MAIN_IB", "OMPI_MCA_btl_openib_if_include"};

// Far more than names every port of any host.
constexpr std::size_t longest_value = 16384;

enum class Syntax { plain, shell };

// Nothing if only a shell could tell.
std::optional<std::string> literal_value(std::string_view text) {
    text = trim(text);
    const bool quoted = text.starts_with('"') || text.starts_with('\'');
    const auto end = quoted ? text.find(text.front(), 1) : text.find_first_of(" \t");
    const auto value = quoted ? text.substr(1, end - 1) : text.substr(0, end);
    const auto rest = end == std::string_view::npos ? "" : trim(text.substr(end + 1));
    if ((quoted && end == std::string_view::npos) || value.find_first_of("$`\\;\"'") != std::string_view::npos ||
        (!rest.empty() && !rest.starts_with('#')))
        return std::nullopt;
    return std::string{value};
}

// The depth of if, case and functions. What is set in there may be meant for other machines, as may all that follows
// a return.
int nesting_change(std::string_view line, int depth) {
    int change = 0;
    for (auto word : words_of(line.substr(0, line.find(" #")))) {
        word = word.substr(0, word.find(';'));
        const bool opens = word == "if" || word == "case" || word == "{" || word.ends_with("(){");
        const bool closes = word == "fi" || word == "esac" || word == "}";
        change += static_cast<int>(opens || (word == "return" && depth + change == 0)) - static_cast<int>(closes);
    }
    return change;
}

using Assignments = std::map<std::string, Setting>;

// The last assignment to a variable counts.
void add_assignment(std::string_view text, Setting setting, bool is_certain, Assignments& found) {
    const auto left = words_of(text.substr(0, text.find('=')));
    const bool exported = left.size() == 2 && left.front() == "export";
    if ((left.size() != 1 && !exported) || !has_text(text, "=") || !contains(watched_variables, left.back()))
        return;
    setting.variable = left.back();
    if (exported)
        setting.lead = "export ";
    found.erase(setting.variable);
    if (const auto value = literal_value(text.substr(text.find('=') + 1)); value && is_certain) {
        setting.value = *value;
        found.emplace(setting.variable, setting);
    }
}

// "export A=1 B=2", "A=1; export A" and "unset A". An assignment before a command is for that command alone.
void add_statements(std::string_view line, Setting setting, bool is_certain, Assignments& found) {
    const auto statements = split(line.substr(0, line.find(" #")), ';');
    for (const auto statement : statements) {
        const auto words = words_of(statement);
        const bool exports = !words.empty() && words.front() == "export";
        setting.shares_line = statements.size() > 1 || words.size() > (exports ? 2 : 1);
        for (const auto word : words)
            if (words.front() == "unset")
                found.erase(std::string{word});
            else if (exports || words.size() == 1)
                add_assignment(word, setting, is_certain, found);
    }
}

void add_file(Reader& reader, const std::string& file, std::string_view prefix, Syntax syntax, Facts& facts) {
    Assignments found;
    int depth = 0;
    for_each_line(reader.text(file).value_or(""), [&](std::string_view line, std::size_t number) {
        if (syntax == Syntax::plain)
            return add_assignment(line, {"", "", Place{file, number}, ""}, true, found);
        const int before = std::exchange(depth, std::max(0, depth + nesting_change(line, depth)));
        const bool is_certain = before == 0 && depth == 0 && !has_text(line, "then ") && !has_text(line, "{ ");
        add_statements(line, {"", "", Place{file, number}, "export ", true}, is_certain, found);
    });
    for (auto& [variable, setting] : found)
        if (variable.starts_with(prefix))
            facts.settings.push_back(std::move(setting));
}

} // namespace

void gather_settings(Reader& reader, const Variables& variables, Facts& facts) {
    reader.begin(Layer::settings);
    const auto paths_from = [&](std::initializer_list<std::pair<const char*, const char*>> places, const char* fixed) {
        std::set<std::string> paths{fixed};
        for (const auto& [variable, tail] : places)
            if (const auto found = variables.find(variable); found != variables.end() && found->second.starts_with('/'))
                paths.insert(found->second + tail);
        return paths;
    };

    add_file(reader, "/etc/environment", "", Syntax::plain, facts);
    for (const auto& file : reader.files_in("/etc/profile.d", ".sh"))
        add_file(reader, file, "", Syntax::shell, facts);
    // A home that is closed to us is closed to the jobs that we would start too.
    const auto within_reach = [](const std::string& file) { return access(file.c_str(), F_OK) == 0; };
    for (const auto& file : paths_from({{"HOME", "/ucx.conf"}, {"UCX_CONFIG_DIR", "/ucx.conf"}, {"PWD", "/ucx.conf"}},
                                       "/etc/ucx/ucx.conf"))
        if (file.starts_with("/etc/") || within_reach(reader.locate(file)))
            add_file(reader, file, "UCX_", Syntax::plain, facts);
    for (const auto& file : paths_from({{"HOME", "/.nccl.conf"}, {"NCCL_CONF_FILE", ""}}, "/etc/nccl.conf"))
        if (file.starts_with("/etc/") || within_reach(reader.locate(file)))
            add_file(reader, file, "NCCL_", Syntax::plain, facts);

    for (const auto variable : watched_variables)
        if (const auto found = variables.find(std::string{variable}); found != variables.end())
            facts.settings.push_back({found->first, found->second, std::nullopt, "export ", true});

    std::erase_if(facts.settings, [&](const Setting& setting) {
        if (setting.value.size() > longest_value)
            reader.cannot("cannot check " + setting.variable + ": it is longer than " +
                          count_of(longest_value, "byte"));
        return setting.value.size() > longest_value;
    });
}

} // namespace rdmaname
