#include "store/state_file.h"

#include "store/fields.h"
#include "system/files.h"

namespace rdmaname {

// Not in an unnamed namespace, where the reader and the writer would not find them.

// These stand in the middle of their lines, so no more can join them. Each later fact has a line of its own.
constexpr std::size_t facts_in_line = 10;

void describe(auto& io, Is<Card> auto& c) {
    io(c.kind, c.pci, c.physfn, c.vf, c.sf, c.guid, c.link, c.board_id, c.pci_id, c.driver);
}

void describe(auto& io, Is<Assignment> auto& c) {
    io(c.name, c.pattern, c.number, c.start, c.required, c.rule);
}

void describe(auto& io, Is<DeviceState> auto& t) {
    io(t.device.index, t.device.name, t.device.parent, t.device.sub_device, t.device.card, t.first_name, t.arrived,
       t.settled, t.rename_pending, t.repairs, t.last_repair, t.contested, t.registering, t.left_unnamed,
       t.device.presence, t.presence_since, t.withdrawn_name);
}

void describe(auto& io, Is<ReservedName> auto& v) {
    io(v.entry.card, v.entry.assignment, v.from_record, v.superseded_at);
}

void describe(auto& io, Is<Settling> auto& s) {
    io(s.begun, s.done, s.last_required, s.last_optional, s.deadline, s.awaiting, s.first_done, s.gave_up, s.timed_out);
}

void describe(auto& io, Is<PciFunction> auto& f) {
    io(f.pci, f.pci_id, f.driver, f.infiniband_class, f.bonded, f.ethernet_class, f.beside_switchdev);
}

void describe(auto& io, Is<Finding> auto& f) {
    io(f.code, f.severity, f.device, f.message, f.fix.advice);
}

void describe(auto& io, Is<Waiver> auto& w) {
    io(w.pattern, w.lack);
}

void describe(auto& io, Is<Note> auto& n) {
    io(n.serial, n.time, n.code, n.device, n.message);
}

void describe(auto& io, Is<StateFile> auto& f) {
    io(f.created, f.generation, f.notes_logged, f.record_problem, f.state.record_taken, f.state.had_record,
       f.state.repairs, f.written);
}

namespace {

constexpr std::string_view state_magic = "rdmaname-state-1";
// Goes up with each release that names devices which the one before left unnamed.
constexpr unsigned planner_revision = 1;
constexpr std::size_t largest_state = std::size_t{64} << 20;

void write_later_facts(FieldWriter& out, const Card& card) {
    std::size_t position = 0;
    for_each_fact(card, [&]<typename T>(const char* key, const T& value) {
        if (position++ >= facts_in_line && value != T{})
            out.line("fact", std::string{key}, value);
    });
}

void write_devices(FieldWriter& out, const std::vector<DeviceState>& devices, const char* tag,
                   const char* assignment_tag) {
    for (const auto& tracked : devices) {
        out.line(tag, tracked);
        write_later_facts(out, tracked.device.card);
        if (tracked.assignment)
            out.line(assignment_tag, *tracked.assignment);
    }
}

// Facts follow their card's line, and the lists stand in this order.
Card* last_card(State& state) {
    if (!state.reservations.empty())
        return &state.reservations.back().entry.card;
    auto& devices = state.unlisted.empty() ? state.devices : state.unlisted;
    return devices.empty() ? nullptr : &devices.back().device.card;
}

void read_fact(FieldReader& in, Card& card) {
    std::string key;
    in(key);
    for_each_fact(card, [&](const char* known, auto& value) {
        if (key == known)
            in(value);
    });
}

} // namespace

std::string format_state(const StateFile& file) {
    const State& state = file.state;
    FieldWriter out;
    const auto lines = [&](std::string_view tag, const auto& items) {
        for (const auto& item : items)
            out.line(tag, item);
    };
    // A state of the first release stays one until it has been planned anew.
    out.line(state_magic, file, state.lacks_numa_nodes ? 0 : planner_revision, state.gpus);
    out.line("settling", state.settling);
    lines("awaited", state.settling.awaited_functions);
    lines("accepted", state.accepted_idle);
    lines("waiver", state.waivers);
    write_devices(out, state.devices, "device", "claim");
    write_devices(out, state.unlisted, "unlisted", "unlisted-claim");
    for (const auto& reservation : state.reservations) {
        out.line("vacancy", reservation);
        write_later_facts(out, reservation.entry.card);
    }
    lines("warning", state.warnings);
    lines("note", state.notes);
    return out.finish();
}

std::optional<StateFile> parse_state(std::string_view text) {
    FieldReader in{text};
    if (in.line() != state_magic)
        return std::nullopt;
    StateFile file;
    State& state = file.state;
    unsigned revision = 0;
    in(file, revision, state.gpus);
    state.lacks_numa_nodes = revision == 0;
    while (const auto tag = in.line()) {
        if (tag == "device")
            in(state.devices.emplace_back());
        else if (tag == "claim" && !state.devices.empty())
            in(state.devices.back().assignment.emplace());
        else if (tag == "vacancy")
            in(state.reservations.emplace_back());
        else if (tag == "unlisted")
            in(state.unlisted.emplace_back());
        else if (tag == "unlisted-claim" && !state.unlisted.empty())
            in(state.unlisted.back().assignment.emplace());
        else if (tag == "fact" && last_card(state))
            read_fact(in, *last_card(state));
        else if (tag == "settling")
            in(state.settling);
        else if (tag == "awaited")
            in(state.settling.awaited_functions.emplace_back());
        else if (tag == "accepted")
            in(state.accepted_idle.emplace_back());
        else if (tag == "waiver")
            in(state.waivers.emplace_back());
        else if (tag == "warning")
            in(state.warnings.emplace_back());
        else if (tag == "note")
            in(state.notes.emplace_back());
    }
    if (in.damaged())
        return std::nullopt;
    for (auto& tracked : state.devices)
        tracked.left_unnamed = tracked.left_unnamed || (revision < planner_revision && !tracked.assignment);
    return file;
}

std::optional<StateFile> load_state(const Paths& paths) {
    const auto text = read_file(paths.run + "/state", largest_state);
    return text ? parse_state(*text) : std::nullopt;
}

void save_state(const Lock& /*lock*/, const Paths& paths, const StateFile& file) {
    replace_file(paths.run + "/state", format_state(file), Durability::memory);
}

} // namespace rdmaname
