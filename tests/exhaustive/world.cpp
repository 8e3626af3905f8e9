#include "world.h"

#include "store/fields.h"
#include "store/json.h"
#include "store/record_file.h"
#include "store/state_file.h"

#include <stdexcept>
#include <unordered_map>

namespace rdmaname::exhaustive {
namespace {

// Steps take no time to speak of, and the wait outlasts every deadline. So a time is long past, recent or to come.
void round_times(State& state, Time now) {
    const auto round = [&](Time& time) { time = Time{time + std::chrono::seconds{1} < now ? 0 : time <= now ? 1 : 2}; };
    Settling& settling = state.settling;
    for (auto& slot : state.slots) {
        // The planner also asks whether it came after the names first were final.
        slot.last_repair = Time{slot.arrived > settling.first_done ? 1 : 0};
        round(slot.arrived);
        round(slot.presence_since);
        slot.device.index = 0;
        slot.first_name = is_bond_name(slot.first_name) ? "bond" : "";
    }
    for (Time* time : {&settling.last_required, &settling.last_optional, &settling.deadline})
        round(*time);
    if (settling.first_done)
        settling.first_done = Time{0};
    settling.last_done = Time{0};
}

std::string text_of(State state) {
    StateFile file;
    file.state = std::move(state);
    return format_state(file);
}

} // namespace

SharedRecord share(const Record& record) {
    static std::unordered_map<std::string, SharedRecord> known;
    const auto [found, is_new] = known.try_emplace(format_record(record));
    if (is_new) {
        RecordFile file = parse_record(found->first);
        if (file.status != RecordFile::Status::valid)
            throw std::logic_error{"the record does not read back: " + file.problem};
        found->second = std::make_shared<const Record>(std::move(file.record));
    }
    return found->second;
}

SharedBoot share(Boot boot) {
    static std::unordered_map<std::string, SharedBoot> known;
    Boot plain{.id = boot.id,
               .settled = boot.settled,
               .seen = std::move(boot.seen),
               .renewed = boot.renewed,
               .stable_boots = 0};
    const auto [found, is_new] = known.try_emplace(boot_json(plain).dump());
    if (is_new)
        found->second = std::make_shared<const Boot>(parse_boot(found->first).value());
    return found->second;
}

PciEndpoint World::endpoint(std::size_t p) const {
    PciEndpoint endpoint = part(p).endpoint;
    endpoint.pci.bus = static_cast<std::uint8_t>(endpoint.pci.bus + (has_shifted_buses ? model->bus_shift : 0));
    endpoint.pci.domain += has_moved ? 0x8000 : 0;
    endpoint.path.back() = endpoint.pci;
    return endpoint;
}

Card World::card(std::size_t p) const {
    Card card = part(p).card.value();
    card.pci = endpoint(p).pci;
    card.guid.value += (hardware[p].replaced ? 2U : 1U) + (has_moved ? 4U : 0U);
    return card;
}

Host World::host() const {
    Host host;
    host.machine = model->machine;
    if (model->is_vm)
        host.size = {is_resized ? 4U : 8U, 1024};
    for (std::size_t p = 0; p < size(); p++) {
        const Hardware& own = hardware[p];
        const PciEndpoint endpoint = this->endpoint(p);
        if (own.condition == Condition::gone)
            continue;
        if (!part(p).card) {
            host.topology.gpus.push_back(endpoint);
        } else if (own.name.empty()) {
            host.deviceless.push_back({endpoint.pci, endpoint.pci_id, "mlx5_core", endpoint.link == Link::infiniband,
                                       own.bonded, endpoint.link == Link::ethernet});
            host.topology.deviceless.push_back(endpoint);
        } else {
            Device device{own.index, own.name, "/devices/pci" + devpath_of(endpoint.path), false, card(p)};
            device.presence = own.is_listed() ? Presence::listed : Presence::in_other_netns;
            (own.is_listed() ? host.devices : host.in_other_netns).push_back(std::move(device));
        }
    }
    return host;
}

State World::state() const {
    return state_file.empty() ? State{} : parse_state(state_file).value().state;
}

void World::store(State state) {
    state.notes.clear();
    state_file = text_of(std::move(state));
}

void World::rename(std::uint32_t index, const std::string& name) {
    const auto device =
        std::ranges::find_if(hardware, [&](const Hardware& h) { return h.is_listed() && h.index == index; });
    if (device == hardware.end() || std::ranges::count(hardware, name, &Hardware::name) > 0)
        throw std::logic_error{"the kernel refuses a rename to " + name};
    device->name = name;
}

void World::register_device(std::size_t p) {
    const std::string stem = hardware[p].bonded ? "mlx5_bond_" : "mlx5_";
    unsigned number = 0;
    while (std::ranges::count(hardware, stem + std::to_string(number), &Hardware::name) > 0)
        number++;
    hardware[p].name = stem + std::to_string(number);
    hardware[p].index = next_index++;
}

std::string World::key() const {
    FieldWriter out;
    out(running, on_disk, in_force, spoilt_on_disk, spoilt_in_force, has_shifted_buses, has_moved, is_resized, renamed,
        reassigned, edited_at_boot, misled, shifted, has_had_a_card, reinterpret_cast<std::uintptr_t>(record.get()),
        reinterpret_cast<std::uintptr_t>(last_boot.get()), reinterpret_cast<std::uintptr_t>(this_boot.get()));
    for (std::size_t p = 0; p < size(); p++)
        out(hardware[p].condition, hardware[p].replaced, hardware[p].bonded, hardware[p].name, memory[p].recorded,
            memory[p].name, memory[p].excuse, memory[p].former, memory[p].final_name, memory[p].name_in_this_boot,
            memory[p].name_in_last_boot);
    State rounded = state();
    round_times(rounded, now);
    return out.finish() + text_of(std::move(rounded));
}

} // namespace rdmaname::exhaustive
