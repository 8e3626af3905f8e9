#include "store/history_file.h"

#include "model/text.h"
#include "store/durable.h"
#include "store/json.h"
#include "system/files.h"

namespace rdmaname {

namespace {

constexpr const char* history_name = "history.jsonl";
constexpr std::size_t largest_history = std::size_t{4} << 20;

Code code_at(const ParsedJson& json) {
    if (const auto code = parse_code(text_at(json, "code")))
        return *code;
    throw BadJson{"it has a code of a newer release"};
}

Boot boot_from(const ParsedJson& json) {
    const auto device_of = [](const ParsedJson& item) { return has(item, "device") ? text_at(item, "device") : ""; };
    Boot boot;
    boot.id = text_at(json, "boot");
    boot.machine = text_at(json, "machine");
    boot.time = text_at(json, "time");
    boot.settled_after = Time{number_at(json, "settled_after_ms")};
    boot.repairs = number_at(json, "repairs");
    for (const auto& device : array_at(json, "devices")) {
        const Card card = card_from(device);
        boot.devices.push_back({text_at(device, "name"), card.pci, card.guid});
    }
    for (const auto& f : array_at(json, "findings"))
        boot.findings.push_back({code_at(f), error_if(text_at(f, "severity") == "error"), device_of(f),
                                 text_at(f, "message"), text_at(f, "hint")});
    for (const auto& e : array_at(json, "events"))
        boot.events.push_back(
            {number_at(e, "serial"), text_at(e, "time"), code_at(e), device_of(e), text_at(e, "message")});
    return boot;
}

} // namespace

Json boot_json(const Boot& boot) {
    Json devices = Json::array();
    for (const auto& [name, pci, guid] : boot.devices)
        devices.push_back({{"name", name}, {"pci", text_or_null(pci ? pci->str() : "")}, {"guid", guid.str()}});
    Json events = Json::array();
    for (const auto& event : boot.events)
        events.push_back({{"serial", event.serial},
                          {"time", event.time},
                          {"code", to_string(event.code)},
                          {"device", text_or_null(event.device)},
                          {"message", event.message}});
    return {{"version", history_version},
            {"boot", boot.id},
            {"machine", boot.machine},
            {"time", boot.time},
            {"settled_after_ms", std::min<Time::rep>(boot.settled_after.count(), std::numeric_limits<unsigned>::max())},
            {"repairs", boot.repairs},
            {"devices", devices},
            {"findings", findings_json(boot.findings)},
            {"events", events}};
}

std::optional<Boot> parse_boot(std::string_view line) {
    try {
        const ParsedJson json = parse_json(line);
        return number_at(json, "version") == history_version ? std::optional{boot_from(json)} : std::nullopt;
    } catch (const BadJson&) {
        return std::nullopt;
    }
}

History::History(const Paths& paths, const std::optional<std::string>& machine) {
    const std::string text = read_file(path(paths), largest_history).value_or("");
    for (const auto line : split(text, '\n'))
        if (!trim(line).empty())
            lines_.emplace_back(trim(line));
    if (const auto boot = latest(); boot && machine && boot->machine != *machine)
        lines_.clear();
}

std::string History::path(const Paths& paths) {
    return durable_path(paths, history_name);
}

void History::remove(const RecordLock& lock, const Paths& paths) {
    remove_durable(lock, paths, history_name);
}

std::vector<Boot> History::boots() const {
    std::vector<Boot> boots;
    for (const auto& line : lines_)
        if (auto boot = parse_boot(line))
            boots.push_back(std::move(*boot));
    return boots;
}

std::optional<Boot> History::latest() const {
    for (auto line = lines_.rbegin(); line != lines_.rend(); ++line)
        if (auto boot = parse_boot(*line))
            return boot;
    return std::nullopt;
}

void History::save(const RecordLock& lock, const Paths& paths, const Boot& boot) {
    const std::string line{trim(format_json(boot_json(boot), -1))};
    if (!lines_.empty() && lines_.back() == line)
        return;
    if (const auto last = lines_.empty() ? std::nullopt : parse_boot(lines_.back()); last && last->id == boot.id)
        lines_.pop_back();
    lines_.push_back(line);

    std::size_t bytes = 0;
    auto first = lines_.end();
    for (std::size_t kept = 0; first != lines_.begin() && kept < most_boots; kept++, --first)
        if ((bytes += std::prev(first)->size() + 1) > largest_history)
            break;
    lines_.erase(lines_.begin(), first);
    save_durable(lock, paths, history_name, join(lines_, "\n") + "\n");
}

} // namespace rdmaname
