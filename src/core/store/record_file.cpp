#include "store/record_file.h"

#include "rules/decode.h"
#include "store/durable.h"
#include "store/json.h"
#include "system/files.h"

namespace rdmaname {

// Not in an unnamed namespace, where the reader and the writer would not find them.

void json_members(auto& io, Is<Entry> auto& entry) {
    auto& assignment = entry.assignment;
    io("name", assignment.name);
    io("pattern", assignment.pattern);
    io.optional("number", assignment.number);
    io("start", assignment.start);
    io("required", assignment.required);
    io("rule", assignment.rule);
    io.optional("fabric", assignment.fabric);
    io.optional("altname", assignment.altname);
    json_members(io, entry.card);
    io.sparse("bridges", entry.bridges);
    io.sparse("gpus", assignment.gpus);
}

void json_members(auto& io, Is<KnownDevice> auto& device) {
    io("name", device.name);
    if (!device.has_rule)
        io.optional("boot", device.boot);
    expectation_members(io, device);
    json_members(io, device.card);
}

void json_members(auto& io, Is<StoredWaiver> auto& waiver) {
    io("pattern", waiver.pattern);
    io("kind", waiver.kind);
    io("name", waiver.name);
    io("place", waiver.place);
    io("number", waiver.number);
    io.optional("guid", waiver.guid);
}

void json_members(auto& io, Is<RuleFile> auto& file) {
    io("path", file.path);
    io("text", file.bytes);
}

namespace {

constexpr unsigned record_version = 1;

// The members that the file has in another shape than Record.
struct RecordLists {
    std::optional<std::vector<KnownDevice>> named{};
    std::vector<KnownDevice> others{};
    std::vector<StoredWaiver> waivers{};
};

void record_members(auto& io, Is<Record> auto& record, RecordLists& lists) {
    io.derived("version", record_version);
    io("machine", record.machine);
    io("entries", record.entries);
    io.optional("named", lists.named);
    io("others", lists.others);
    io("accepted_idle", record.accepted_deviceless);
    io.derived("waivers", lists.waivers); // waiver_from() reads these, since they have had two forms
    io.optional("gpus", record.gpus.count);
    io.optional("gpu_places", record.gpus.places);
    circumstance_members(io, record.baseline);
    io.optional("shipped_rules", record.shipped);
}

// Release 0.2.0 knew a waiver by its pattern and a `lack`: an address, or a count such as "7 devices". See
// migrated_waivers().
Waiver waiver_from(const JsonReader& json) {
    StoredWaiver stored;
    if (json.has("kind")) {
        json_members(json, stored);
        return stored.waiver();
    }
    const auto pattern = json.get<std::string>("pattern");
    const auto lack = json.get<std::string>("lack");
    const auto count = parse_number<unsigned>(split(lack, ' ').front());
    if (count && has_text(lack, "GPU"))
        return {pattern, waived::GpuCount{*count}};
    return count > 0U ? Waiver{pattern, waived::Count{"", *count}}
                      : Waiver{pattern, waived::Card{"", count ? "" : lack}};
}

void check_names(const std::vector<Entry>& entries) {
    std::set<std::string_view> names;
    std::set<std::pair<std::string_view, unsigned>> numbers;
    for (const auto& [card, assignment, bridges] : entries) {
        if (const auto problem = DeviceName::problem(assignment.name); problem && !assignment.keeps())
            throw BadJson{"the name " + quote(assignment.name) + " " + *problem};
        if ((!assignment.keeps() && !names.insert(assignment.name).second) ||
            (assignment.number && !numbers.emplace(assignment.pattern, *assignment.number).second))
            throw BadJson{"two adapters have the name or number of " + quote(assignment.name)};
    }
}

// A shipped file can be broken without harm if a local one overrides it.
std::string text_of(const RuleFile& file) {
    try {
        return decode_text(file.bytes);
    } catch (const SyntaxError&) {
        return {};
    }
}

// Release 0.3.0 kept the admin's rules, and not their options in each entry.
void take_options_from_rule(const std::string& text, std::vector<Entry>& entries) {
    try {
        const auto rule = parse_rule(text);
        for (auto& [card, assignment, bridges] : entries) {
            const auto holds = [&, &card = card](const Condition& c) {
                return c.is_about_machine() || c.holds(card, {});
            };
            if (rule && rule->name.pattern() == assignment.pattern && std::ranges::all_of(rule->conditions, holds)) {
                assignment.fabric = assignment.fabric || rule->fabric;
                assignment.altname = assignment.altname || rule->altname;
            }
        }
    } catch (const SyntaxError&) {
        // A rule that no longer parses only loses its options; no name depends on it.
    }
}

Record record_from(const JsonReader& json) {
    Record record;
    RecordLists lists;
    record_members(json, record, lists);
    check_names(record.entries);
    record.waivers = mapped(json.items("waivers"), waiver_from);
    for (const auto& line : json.items("lines"))
        take_options_from_rule(line.get<std::string>("text"), record.entries);

    auto& known = record.baseline.devices = std::move(lists.others);
    for (const auto& device : lists.named.value_or(std::vector<KnownDevice>{}))
        known.emplace_back(device).has_rule = true;
    // Releases before 0.4.0 had no `named`, and their entries take its place. A card whose rule is gone may be in both
    // lists.
    for (const auto& [card, assignment, bridges] : record.entries)
        if (!lists.named && card.kind == Kind::physical && !assignment.keeps() &&
            !contains(known, assignment.name, &KnownDevice::name) && !contains(known, card, &KnownDevice::card))
            known.push_back({card, assignment.name, true, assignment.required, false, !assignment.required});
    sort_by_card(known);
    return record;
}

} // namespace

StoredWaiver StoredWaiver::of(const Waiver& waiver) {
    if (const auto* device = waiver.as<waived::Device>())
        return {waiver.pattern, "device", device->name, device->place, device->port.value_or(0), device->guid};
    if (const auto* count = waiver.as<waived::Count>())
        return {waiver.pattern, "count", count->conditions, "", count->devices};
    if (const auto* gpu = waiver.as<waived::Gpu>())
        return {waiver.pattern, "gpu", "", gpu->place};
    if (const auto* count = waiver.as<waived::GpuCount>())
        return {waiver.pattern, "gpu", "", "", count->gpus};
    return {waiver.pattern, "card", waiver.card_or_device()->name, waiver.card_or_device()->place};
}

Waiver StoredWaiver::waiver() const {
    if (kind == "device")
        return {pattern, waived::Device{{name, place}, guid, number > 0 ? std::optional{number} : std::nullopt}};
    if (kind == "count")
        return {pattern, waived::Count{name, number}};
    if (kind == "gpu")
        return place.empty() ? Waiver{pattern, waived::GpuCount{number}} : Waiver{pattern, waived::Gpu{place}};
    return {pattern, waived::Card{name, place}};
}

std::string format_record(Record record) {
    RecordLists lists{std::vector<KnownDevice>{}};
    for (const auto& device : record.baseline.devices)
        (device.has_rule ? *lists.named : lists.others).push_back(device);
    lists.waivers = mapped(record.waivers, StoredWaiver::of);
    if (record.shipped)
        for (auto& file : *record.shipped)
            file.bytes = text_of(file);
    JsonWriter json;
    record_members(json, std::as_const(record), lists);
    return format_json(json.object);
}

RecordFile parse_record(std::string_view text) {
    try {
        const ParsedJson document = parse_json(text);
        const JsonReader json{document};
        const auto version = json.get<unsigned>("version");
        if (version > record_version)
            return {RecordFile::Status::newer, {}, "", fmt::format("its format is version {}", version)};
        if (version == 0)
            throw BadJson{"there is no version 0"};
        return {RecordFile::Status::valid, record_from(json), "", "", std::string{text}};
    } catch (const BadJson& error) {
        return {RecordFile::Status::damaged, {}, "", error.what()};
    }
}

RecordFile load_record(const Paths& paths, const std::optional<std::string>& machine) {
    const std::string path = durable_path(paths, record_name);
    RecordFile file;
    try {
        if (const auto text = read_file(path, largest_durable_file))
            file = parse_record(*text);
    } catch (const Failure& failure) {
        file = {
            is_damaged(failure) ? RecordFile::Status::damaged : RecordFile::Status::unreadable, {}, "", failure.what()};
    }
    if (file.status == RecordFile::Status::valid && machine && file.record.machine != *machine)
        file = {RecordFile::Status::foreign, {}, "", ""};
    file.path = path;
    return file;
}

void save_record(const RecordLock& lock, const Paths& paths, const Record& record, std::string_view stored) {
    const std::string text = format_record(record);
    if (text.size() > largest_durable_file)
        throw Failure{"cannot write the record: it would be larger than 8 MiB", EFBIG};
    if (text != stored)
        save_durable(lock, paths, record_name, text);
}

void remove_record(const RecordLock& lock, const Paths& paths) {
    remove_durable(lock, paths, record_name);
}

} // namespace rdmaname
