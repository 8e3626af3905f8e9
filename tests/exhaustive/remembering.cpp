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

// The last byte of the GUID tells a card from its replacement.
bool are_one_part(const Card& a, const Card& b) {
    return a.guid.value >> 8 == b.guid.value >> 8;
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

// With the GPUs that are left a usual number, the machine is taken for a smaller one. Under a mistyped rule only the
// record knew the card's name.
void note_plain_accept(World& world) {
    for (std::size_t p = 0; p < world.size(); p++) {
        if (!world.hardware[p].is_absent() || rules_ask_for(world, p))
            continue;
        world.memory[p] = {.excuse = Excuse::written_off};
        world.shifted = world.shifted || is_counted(world, p);
        world.misled = world.misled || !world.part(p).card || world.spoilt_in_force;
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
        // The record hears of it only once names are final, and the card may be broken again by then.
        const bool may_be_waived = own.is_broken() && (excuse == Excuse::waived_by_name || excuse == Excuse::perhaps);
        if (excuse != Excuse::none && !own.is_absent() && !may_be_waived)
            excuse = is_settled(world) ? Excuse::none : Excuse::perhaps;
    }
}

void note_record(World& world) {
    for (std::size_t p = 0; p < world.size(); p++)
        if (!world.part(p).has_rule())
            world.memory[p].recorded = world.memory[p].recorded || world.hardware[p].is_listed();
        else if (const Entry* entry = entry_of(world, p);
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

bool is_lacking(const World& world, std::size_t p) {
    return world.part(p).is_required() && world.hardware[p].is_absent();
}

// As at a first boot, a card of the new size is known only once names are final. So one that leaves before that has no
// name, and one that is dead is noticed when another of its model comes.
void note_resize(World& world, Step::Kind kind) {
    for (std::size_t p = 0; p < world.size(); p++) {
        Memory& memory = world.memory[p];
        if (kind == Step::Kind::boot_resized) {
            memory.recorded = world.has_had_a_card = false;
            if (is_lacking(world, p))
                memory = {.excuse = Excuse::written_off, .final_name = memory.final_name};
        }
        if (!is_lacking(world, p) || memory.recorded)
            continue;
        memory.name.clear();
        if (world.hardware[p].condition == Condition::dead && memory.excuse != Excuse::none)
            memory.excuse = Excuse::perhaps;
    }
}

void note_new_addresses(World& world, Step::Kind kind) {
    using Kind = Step::Kind;
    const auto is_absent = [&](std::size_t p) { return is_lacking(world, p); };
    // Until the record has the new addresses, an absent card or a new GUID makes it look like another change.
    const auto is_elsewhere = [&](std::size_t p) {
        return entry_of(world, p) && world.part(p).is_required() &&
               entry_of(world, p)->card.pci != world.endpoint(p).pci;
    };
    const auto is_unknown = [&](std::size_t p) {
        return is_elsewhere(p) && (world.has_shifted_buses ? any_part(world, is_absent) ||
                                                                 entry_of(world, p)->card.guid != world.card(p).guid
                                                           : world.hardware[p].is_absent());
    };
    // Without the record it is the history that has the old addresses.
    const auto is_unknown_to_history = [&](std::size_t p) {
        const auto is_its_forerunner = [&](const KnownDevice& known) {
            return known.card.pci == world.part(p).endpoint.pci &&
                   (is_absent(p) || known.card.guid != world.card(p).guid) && are_one_part(known.card, world.card(p));
        };
        return world.has_shifted_buses && world.last_boot && world.part(p).card && !entry_of(world, p) &&
               std::ranges::any_of(world.last_boot->seen.devices, is_its_forerunner);
    };
    if (any_part(world, is_unknown) || any_part(world, is_unknown_to_history) ||
        (kind == Kind::boot_moved && world.shifted) ||
        (kind == Kind::boot_with_shifted_buses && any_part(world, is_absent))) {
        world.misled = true;
        for (auto& memory : world.memory)
            memory.name.clear();
    }
}

// Only a plain `accept` forgets the name of an absent card that has no entry in the record. That of a card without a
// rule also outlasts a boot whose names never become final.
bool has_lasting_name(const World& world, std::size_t p) {
    const bool is_absent = world.hardware[p].is_absent();
    return world.part(p).has_rule() ? is_absent && !world.memory[p].recorded : is_absent || !is_settled(world);
}

// What laws 6 and 10 need: the names that the cards have really had.
void note_names(const Step& step, World& world) {
    using Kind = Step::Kind;
    const State state = world.state();
    const bool forgets = step.kind == Kind::boot_on_new_disk || step.kind == Kind::accept;
    const bool renews = forgets || step.kind == Kind::accept_force || (step.is_apply() && state.was_renewed);
    const auto is_still_bound = [&](std::size_t p) { return !forgets && has_lasting_name(world, p); };
    world.renamed = world.renamed && (!renews || any_part(world, is_still_bound));
    for (std::size_t p = 0; p < world.size(); p++) {
        Memory& memory = world.memory[p];
        const Hardware& own = world.hardware[p];
        if (renews && !is_still_bound(p))
            memory.final_name = "";
        if (renews || step.kind == Kind::boot_moved ||
            (step.kind == Kind::is_replaced && world.part(p).label == world.part(step.part).label))
            memory.name_in_this_boot = memory.name_in_last_boot = "";
        const Slot* slot = own.is_listed() ? state.find(own.index) : nullptr;
        if (!state.settling.done())
            continue;
        // `apply` cannot rename a card that is in another namespace, and leaves that to the next boot.
        if (own.condition != Condition::in_other_netns || !memory.name_in_this_boot.empty())
            memory.name_in_this_boot = own.name;
        if (slot && (slot->settled || !slot->assignment))
            world.renamed = world.renamed || (!memory.final_name.empty() && memory.final_name != own.name) ||
                            (!memory.name_in_last_boot.empty() && memory.name_in_last_boot != own.name);
        memory.final_name = own.name.empty() ? memory.final_name : own.name;
    }
}

} // namespace

void remember_last_boot(World& world) {
    world.edited_at_boot = false;
    for (std::size_t p = 0; p < world.size(); p++) {
        const Entry* entry = entry_of(world, p);
        const bool differs = entry && split_number(entry->assignment.name).first !=
                                          split_number(world.part(p).name.at(world.on_disk)).first;
        world.memory[p].former = differs ? entry->assignment.name : "";
        world.edited_at_boot = world.edited_at_boot || differs;
        world.memory[p].name_in_last_boot = world.memory[p].name_in_this_boot;
    }
    // The record has forgotten all the cards of the line, and with them the line.
    world.misled = world.misled || (world.spoilt_on_disk && !has_recorded_first_edition(world));
}

void remember(const Step& step, World& world, bool rules_changed, bool record_changed) {
    using Kind = Step::Kind;
    if (!world.running)
        return;
    if (step.kind == Kind::boot_on_new_disk || step.kind == Kind::boot_without_record) {
        for (auto& memory : world.memory)
            memory = step.kind == Kind::boot_on_new_disk ? Memory{}
                                                         : Memory{.final_name = memory.final_name,
                                                                  .name_in_this_boot = memory.name_in_this_boot,
                                                                  .name_in_last_boot = memory.name_in_last_boot};
        world.misled = world.shifted = world.reassigned = world.has_had_a_card = false;
    }
    if (world.is_resized)
        note_resize(world, step.kind);
    note_new_addresses(world, step.kind);
    if (rules_changed || step.kind == Kind::renumber)
        note_new_names(world, rules_changed);
    if (step.kind == Kind::renumber && is_whole(world)) {
        world.reassigned = world.reassigned || world.misled;
        world.misled = world.shifted = false;
    }
    if (step.kind == Kind::accept || step.kind == Kind::accept_force)
        world.edited_at_boot = world.reassigned = false;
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
    note_names(step, world);
}

const Entry* entry_of(const World& world, std::size_t p) {
    const auto& entries = world.record->entries;
    const auto found = std::ranges::find_if(entries, [&](const Entry& e) {
        // A merged function has no GUID.
        return e.card.guid.known() ? world.part(p).card && are_one_part(e.card, *world.part(p).card)
                                   : e.card.pci == world.endpoint(p).pci;
    });
    return found == entries.end() ? nullptr : &*found;
}

bool has_nameless_card(const World& world) {
    return any_part(world, [&](std::size_t p) {
        return world.part(p).is_required() && world.part(p).has_rule() &&
               DeviceName::is_kernel_name(world.hardware[p].name);
    });
}

bool is_count_short(const World& world) {
    std::size_t found = 0;
    for (std::size_t p = 0; p < world.size(); p++)
        found += is_counted(world, p) && !world.hardware[p].name.empty() ? 1U : 0U;
    return found < world.model->expect.at(world.in_force);
}

bool rules_ask_for(const World& world, std::size_t p) {
    if (world.spoilt_in_force)
        return false;
    std::vector<bool> present;
    std::size_t gpus = 0;
    for (std::size_t each = 0; each < world.size(); each++) {
        present.push_back(!world.hardware[each].is_absent());
        gpus += present.back() && !world.part(each).card ? 1U : 0U;
    }
    const auto gpu = world.part(p).gpu;
    if (gpu || !world.part(p).card)
        return gpus > 2 || (gpu && present[*gpu]);
    if (is_counted(world, p) || !world.part(p).has_rule())
        return is_count_short(world);
    return !world.model->asks_for || world.model->asks_for(world.in_force, present, p);
}

bool has_recorded_first_edition(const World& world) {
    const std::string& pattern = world.model->rules.front().list.front().name.pattern();
    return contains(world.record->entries, pattern, [](const Entry& e) { return e.assignment.pattern; });
}

bool knows_its_cards(const World& world) {
    return is_settled(world) && !world.misled && !any_part(world, [&](std::size_t p) {
               const Entry* entry = entry_of(world, p);
               return world.part(p).is_required() && world.part(p).has_rule() && !world.hardware[p].name.empty() &&
                      !(entry && entry->card == world.card(p));
           });
}

bool is_whole(const World& world) {
    return std::ranges::none_of(world.hardware, [](const Hardware& h) { return h.is_absent() || h.is_broken(); });
}

} // namespace rdmaname::exhaustive
