#include "monitor/history.h"

#include "store/durable.h"
#include "store/json.h"
#include "system/files.h"
#include "system/machine.h"

namespace rdmaname {
// Not in an unnamed namespace, where the reader and the writer would not find them.

void json_members(auto& io, Is<Boot::Change> auto& change) {
    io("name", change.name);
    io("was", change.was);
}

void json_members(auto& io, Is<Boot::Event> auto& event) {
    io("serial", event.serial);
    io("time", event.time);
    io("code", event.code);
    io.nullable("device", event.device);
    io("message", event.message);
}

void json_members(auto& io, Is<Boot::Restart> auto& restart) {
    io("boot", restart.id);
    io("serial", restart.serial);
    io("repairs", restart.repairs);
}

namespace {

constexpr std::size_t largest_history = std::size_t{4} << 20;

// A line has only a little of each card, since there may be hundreds.
void history_members(auto& io, Is<KnownDevice> auto& device) {
    io("name", device.name);
    io.optional("pci", device.card.pci);
    io.optional("guid", device.card.guid);
    io.sparse("sf", device.card.sf);
    io.sparse("pci_id", device.card.pci_id);
    io.sparse("link", device.card.link);
}

Json devices_json(const Baseline& seen) {
    Json list = Json::array();
    for (const auto& device : seen.devices) {
        JsonWriter json;
        history_members(json, device);
        if (device.is_needed())
            expectation_members(json, device);
        list.push_back(std::move(json.object));
    }
    return list;
}

void boot_members(auto& io, Is<Boot> auto& boot) {
    io.derived("version", history_version);
    io("boot", boot.id);
    io("machine", boot.machine);
    io("time", boot.time);
    io("settled_after_ms", boot.settled_after);
    io.optional("settled", boot.settled);
    io("repairs", boot.repairs);
    io.derived("devices", devices_json(boot.seen)); // boot_from() reads these two
    io.derived("findings", findings_json(boot.findings));
    io("events", boot.events);
    io.optional("changes", boot.changes);
    io.optional("renewed", boot.renewed);
    io.optional("renamed_by_apply", boot.renamed_by_apply);
    io.optional("stable_boots", boot.stable_boots);
    circumstance_members(io, boot.seen);
    io.sparse("restart", boot.restart);
}

Boot boot_from(const JsonReader& json) {
    Boot boot;
    boot_members(json, boot);
    for (const auto& item : json.items("devices")) {
        KnownDevice& device = boot.seen.devices.emplace_back();
        history_members(item, device);
        expectation_members(item, device);
        device.has_rule = device.required && device.card.pci_id.empty();
    }
    for (const auto& item : json.items("findings")) {
        boot.findings.push_back({item.get<Code>("code"), error_if(item.get<std::string>("severity") == "error"), "",
                                 item.get<std::string>("message"), item.get<std::string>("hint")});
        item.nullable("device", boot.findings.back().device);
    }
    return boot;
}

// Releases before 0.3.0 did not store how a boot differed from the one before.
void complete(Boot& boot, const Boot* before) {
    const Observation observation = Observation::of(boot.seen);
    if (before && !contains(boot.events, Code::renamed, &Boot::Event::code))
        for (const auto& change : compare(before->seen, observation).renamed)
            boot.changes.push_back({change.now->name, change.before->name});
    boot.count_on_from(before);
}

} // namespace

void Boot::count_on_from(const Boot* before) {
    renamed_by_apply = renamed_by_apply || contains(events, Code::renamed, &Event::code);
    const bool have_held = changes.empty() && repairs == 0 && gravest(findings) < Severity::error;
    stable_boots = have_held ? 1 + (before && !renamed_by_apply ? before->stable_boots.value_or(0) : 0) : 0;
}

Json boot_json(const Boot& boot) {
    JsonWriter json;
    boot_members(json, boot);
    return json.object;
}

std::optional<Boot> parse_boot(std::string_view line) {
    try {
        const ParsedJson document = parse_json(line);
        const JsonReader json{document};
        return json.get<unsigned>("version") == history_version ? std::optional{boot_from(json)} : std::nullopt;
    } catch (const BadJson&) {
        return std::nullopt;
    }
}

History::History(const Paths& paths, const std::optional<std::string>& machine) {
    const std::string text = read_file(path(paths), largest_history).value_or("");
    for (const auto line : split(text, '\n'))
        if (!trim(line).empty())
            lines_.emplace_back(trim(line));
    recent_ = latest(2, true);
    const auto last = std::find_if(recent_.rbegin(), recent_.rend(), [](const Boot& boot) { return !boot.id.empty(); });
    if (last != recent_.rend() && machine && last->machine != *machine) {
        lines_.clear();
        recent_.clear();
    }
}

std::string History::path(const Paths& paths) {
    return durable_path(paths, history_name);
}

void History::remove(const RecordLock& lock, const Paths& paths) {
    remove_durable(lock, paths, history_name);
}

std::vector<Boot> History::boots(std::size_t most) const {
    return latest(most, false);
}

std::vector<Boot> History::latest(std::size_t most, bool settled_ones) const {
    std::vector<Boot> boots;
    std::size_t counted = 0;
    std::size_t wanted = 0;
    for (auto line = lines_.rbegin(); line != lines_.rend() && (counted < most || !boots.back().stable_boots); ++line) {
        const Boot& boot =
            boots.emplace_back(parse_boot(*line).value_or(Boot{.id = "", .settled = false, .stable_boots = 0}));
        wanted += counted < most ? 1U : 0U;
        counted += (settled_ones ? boot.settled : !boot.id.empty()) ? 1U : 0U;
    }
    std::ranges::reverse(boots);
    for (std::size_t b = 0; b < boots.size(); b++)
        if (!boots[b].stable_boots)
            complete(boots[b], b > 0 ? &boots[b - 1] : nullptr);
    boots.erase(boots.begin(), boots.end() - static_cast<std::ptrdiff_t>(wanted));
    return boots;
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

std::string utc_time(Time since_boot) {
    const std::time_t seconds =
        std::chrono::system_clock::to_time_t(std::chrono::system_clock::now() - (uptime() - since_boot));
    std::tm parts{};
    std::array<char, 32> text{};
    gmtime_r(&seconds, &parts);
    return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

} // namespace rdmaname
