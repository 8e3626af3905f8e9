#include "remembering.h"

#include "model/text.h"

namespace rdmaname::exhaustive {
namespace {

using Excuse = Memory::Excuse;

bool is_counted(const World& world, std::size_t p) {
    return world.part(p).basis == Part::Basis::count;
}

bool is_settled(const World& world) {
    return world.state().settling.done();
}

bool any_part(const World& world, auto test) {
    for (std::size_t p = 0; p < world.size(); p++)
        if (test(p))
            return true;
    return false;
}

// Until each part is in the record, the product goes by what it sees.
void note_what_a_first_boot_cannot_tell(World& world) {
    std::vector<bool> on_bus;
    for (std::size_t p = 0; p < world.size(); p++)
        on_bus.push_back(world.hardware[p].condition != Condition::gone || world.memory[p].recorded);
    const auto looks_like_another = world.model->looks_like_another;
    world.misled = world.misled || (looks_like_another && looks_like_another(*world.model, on_bus));
    world.shifted = world.shifted || any_part(world, [&](std::size_t p) {
                        return is_counted(world, p) && world.hardware[p].is_absent() && !world.memory[p].recorded;
                    });
}

// A counted card that the record does not know passes for the replacement of one that is absent.
void note_newcomers(World& world) {
    const auto has_one = [&](bool recorded) {
        return any_part(world, [&](std::size_t p) {
            return is_counted(world, p) && world.memory[p].recorded == recorded &&
                   world.hardware[p].is_absent() == recorded;
        });
    };
    if (!has_one(true) || !has_one(false))
        return;
    world.misled = true;
    for (std::size_t p = 0; p < world.size(); p++)
        if (is_counted(world, p))
            world.memory[p].name.clear();
}

// With the GPUs that are left a usual number, the machine is taken for a smaller one.
void note_plain_accept(World& world) {
    for (std::size_t p = 0; p < world.size(); p++) {
        if (!world.hardware[p].is_absent() || rules_ask_for(world, p))
            continue;
        world.memory[p] = {.excuse = Excuse::written_off};
        world.shifted = world.shifted || is_counted(world, p);
        world.misled = world.misled || !world.part(p).card;
    }
}

// A card that has no name cannot be done without, and the product need not see what is absent beside it.
void note_accept_force(World& world) {
    for (std::size_t p = 0; p < world.size(); p++)
        if (Excuse& excuse = world.memory[p].excuse; world.hardware[p].is_absent() && excuse <= Excuse::perhaps)
            excuse = has_nameless_card(world) ? Excuse::perhaps : Excuse::waived;
}

// A waiver for a card that the machine has never had is for a name, or for a line.
void note_new_names(World& world, bool rules_changed) {
    for (auto& memory : world.memory) {
        memory.name.clear();
        if (rules_changed && !memory.recorded && memory.excuse != Excuse::none &&
            memory.excuse != Excuse::waived_by_name)
            memory.excuse = Excuse::perhaps;
    }
}

void note_returns(World& world) {
    for (std::size_t p = 0; p < world.size(); p++) {
        const Hardware& own = world.hardware[p];
        Excuse& excuse = world.memory[p].excuse;
        // The record hears of it only once names are final.
        if (excuse != Excuse::none && !own.is_absent() && !(excuse == Excuse::waived_by_name && own.is_broken()))
            excuse = is_settled(world) ? Excuse::none : Excuse::perhaps;
    }
}

void note_record(World& world) {
    for (std::size_t p = 0; p < world.size(); p++)
        if (const Entry* entry = entry_of(world, p);
            entry && world.part(p).is_required() && world.memory[p].excuse != Excuse::written_off) {
            Memory& memory = world.memory[p];
            memory.recorded = true;
            world.has_had_a_card = world.has_had_a_card || world.part(p).gpu || !world.model->has_gpus();
            if (memory.name.empty() && (!world.misled || entry->assignment.name == world.hardware[p].name))
                memory.name = entry->assignment.name;
            if (const auto gpu = world.part(p).gpu; gpu && !world.hardware[*gpu].is_absent())
                world.memory[*gpu].recorded = true;
        }
}

} // namespace

void remember_last_boot(World& world) {
    const Rules& rules = world.model->rules.at(world.on_disk);
    const auto is_on_disk = [&](const std::string& line) { return contains(rules.lines, line, &Rule::str); };
    world.edited_at_boot = world.on_disk != world.in_force || !std::ranges::all_of(world.record->lines, is_on_disk);
    for (std::size_t p = 0; p < world.size(); p++) {
        const Entry* entry = entry_of(world, p);
        const bool differs = entry && split_number(entry->assignment.name).first !=
                                          split_number(world.part(p).name.at(world.on_disk)).first;
        world.memory[p].former = differs ? entry->assignment.name : "";
        world.edited_at_boot = world.edited_at_boot || differs;
    }
    // The record has forgotten all the cards of the line, and with them the line.
    world.misled = world.misled || (world.typo_on_disk && !has_recorded_first_edition(world));
}

void remember(const Step& step, World& world, bool rules_changed, bool record_changed) {
    using Kind = Step::Kind;
    if (!world.running)
        return;
    if (step.kind == Kind::boot_without_record) {
        world.memory.assign(world.size(), {});
        world.misled = world.shifted = world.has_had_a_card = false;
    }
    if (rules_changed || step.kind == Kind::renumber)
        note_new_names(world, rules_changed);
    if (step.kind == Kind::renumber && is_whole(world))
        world.misled = world.shifted = false;
    if (step.kind == Kind::accept || step.kind == Kind::accept_force)
        world.edited_at_boot = false;
    for (auto& memory : world.memory)
        memory.former = world.edited_at_boot ? memory.former : "";
    if (step.kind == Kind::accept)
        note_plain_accept(world);
    if (step.kind == Kind::accept_force)
        note_accept_force(world);
    if (step.kind == Kind::waive_by_name)
        world.memory[step.part].excuse = Excuse::waived_by_name;
    if (step.is_boot() || step.kind == Kind::returns || step.kind == Kind::is_replaced)
        note_newcomers(world);
    note_returns(world);
    note_what_a_first_boot_cannot_tell(world);
    if ((record_changed || step.kind == Kind::renumber) && is_settled(world))
        note_record(world);
}

const Entry* entry_of(const World& world, std::size_t p) {
    const auto& entries = world.record->entries;
    const auto found =
        std::ranges::find_if(entries, [&](const Entry& e) { return e.card.pci == world.part(p).endpoint.pci; });
    return found == entries.end() ? nullptr : &*found;
}

bool has_nameless_card(const World& world) {
    return any_part(world, [&](std::size_t p) {
        return world.part(p).is_required() && DeviceName::is_kernel_name(world.hardware[p].name);
    });
}

bool is_count_short(const World& world) {
    std::size_t found = 0;
    for (std::size_t p = 0; p < world.size(); p++)
        found += is_counted(world, p) && !world.hardware[p].name.empty() ? 1U : 0U;
    return found < world.model->expect.at(world.in_force);
}

bool rules_ask_for(const World& world, std::size_t p) {
    std::vector<bool> present;
    std::size_t gpus = 0;
    for (std::size_t each = 0; each < world.size(); each++) {
        present.push_back(!world.hardware[each].is_absent());
        gpus += present.back() && !world.part(each).card ? 1U : 0U;
    }
    const auto gpu = world.part(p).gpu;
    if (gpu || !world.part(p).card)
        return gpus > 2 || (gpu && present[*gpu]);
    if (is_counted(world, p))
        return is_count_short(world);
    return !world.model->asks_for || world.model->asks_for(world.in_force, present, p);
}

bool has_recorded_first_edition(const World& world) {
    const std::string& pattern = world.model->rules.front().lines.front().name.pattern();
    return contains(world.record->entries, pattern, [](const Entry& e) { return e.assignment.pattern; });
}

bool is_whole(const World& world) {
    return std::ranges::none_of(world.hardware, [](const Hardware& h) { return h.is_absent() || h.is_broken(); });
}

} // namespace rdmaname::exhaustive
