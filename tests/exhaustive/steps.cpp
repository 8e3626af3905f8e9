#include "steps.h"

#include "remembering.h"

namespace rdmaname::exhaustive {
namespace {

using Kind = Step::Kind;

// The parts that go and come together, with `p` the first.
std::vector<std::size_t> functions_of(const World& world, std::size_t p) {
    std::vector<std::size_t> functions;
    for (std::size_t f = p; f < world.size() && world.part(f).label == world.part(p).label; f++)
        functions.push_back(f);
    return functions;
}

void plug(World& world, std::size_t p) {
    world.hardware[p].condition = Condition::sound;
    if (!world.running)
        return;
    if (world.part(p).card)
        world.register_device(p);
    run_helper(world, world.part(p).card ? Mode::move_provisional : Mode::name_new);
}

void take_away(World& world, std::size_t p, Condition condition) {
    for (const std::size_t f : functions_of(world, p))
        world.hardware[f] = {.condition = condition, .replaced = world.hardware[f].replaced};
}

void bring_back(World& world, std::size_t p) {
    for (const std::size_t f : functions_of(world, p))
        if (world.hardware[f].is_absent())
            plug(world, f);
    const bool was_lent = world.hardware[p].condition == Condition::lent;
    world.hardware[p].condition = Condition::sound;
    if (was_lent)
        run_helper(world);
}

// The driver takes the old devices away, and makes the new ones a moment later.
void set_bond(World& world, std::size_t p, bool bonded) {
    take_away(world, p, Condition::sound);
    world.hardware[p].bonded = world.hardware[p + 1].bonded = bonded;
    run_service(world);
    plug(world, p);
    if (bonded)
        world.hardware[p + 1].condition = Condition::merged;
    else
        plug(world, p + 1);
}

// Faults of the hardware outlast it. Bonds and pods do not.
void power_off(World& world) {
    for (auto& own : world.hardware)
        own = {.condition = own.is_absent() || own.is_broken() ? own.condition : Condition::sound,
               .replaced = own.replaced};
    world.running = false;
    world.state_file.clear();
    if (Record record = *world.record; !record.others.empty()) {
        for (auto& other : record.others)
            other.boot = "an earlier boot";
        world.record = share(record);
    }
}

// The cards come in the reverse of PCI order, which is the worst for a count.
void boot(World& world) {
    world.running = true;
    world.now = std::chrono::seconds{2};
    remember_last_boot(world);
    take_rules(world);
    const std::vector<Hardware> found = world.hardware;
    for (std::size_t p = 0; p < world.size(); p++)
        if (world.model->is_hyper_v && !found[p].is_absent())
            world.hardware[p].condition = Condition::gone;
    for (const bool cards : {true, false})
        for (std::size_t p = world.size(); p-- > 0;)
            if (world.part(p).card.has_value() == cards && !found[p].is_absent() &&
                (cards || world.model->is_hyper_v)) {
                plug(world, p);
                world.hardware[p].condition = found[p].condition;
            }
}

void add_steps_of_part(std::vector<Step>& steps, const World& world, std::size_t p) {
    const Hardware& own = world.hardware[p];
    const bool takes_all = world.part(p).takes_all_faults;
    const auto add = [&](Kind kind, bool possible) {
        if (possible)
            steps.push_back({kind, p});
    };
    const bool is_sound = own.condition == Condition::sound;
    const bool is_in_use = takes_all && is_sound && world.running;
    add(Kind::goes, own.condition != Condition::gone);
    add(Kind::returns, !is_sound);
    add(Kind::dies, takes_all && is_sound);
    add(Kind::is_replaced, takes_all);
    for (const Kind kind : {Kind::turns_fatal, Kind::loses_link, Kind::is_lent})
        add(kind, is_in_use);
    add(own.bonded ? Kind::leaves_bond : Kind::is_bonded, is_in_use && functions_of(world, p).size() == 2);
    add(Kind::waive_by_name, own.is_broken() && world.running && !world.misled);
}

Findings act(const Step& step, World& world) {
    const std::size_t p = step.part;
    switch (step.kind) {
    case Kind::goes:
    case Kind::dies:
        take_away(world, p, step.kind == Kind::goes ? Condition::gone : Condition::dead);
        break;
    case Kind::turns_fatal:
        world.hardware[p].condition = Condition::fatal;
        break;
    case Kind::loses_link:
        world.hardware[p].condition = Condition::down;
        break;
    case Kind::is_lent:
        world.hardware[p].condition = Condition::lent;
        break;
    case Kind::is_bonded:
    case Kind::leaves_bond:
        set_bond(world, p, step.kind == Kind::is_bonded);
        break;
    case Kind::is_replaced:
        take_away(world, p, Condition::gone);
        for (const std::size_t f : functions_of(world, p))
            world.hardware[f].replaced = !world.hardware[f].replaced;
        [[fallthrough]];
    case Kind::returns:
        bring_back(world, p);
        break;
    case Kind::power_off:
        power_off(world);
        break;
    case Kind::boot_without_record:
        world.record = share({});
        [[fallthrough]];
    case Kind::boot:
        power_off(world);
        boot(world);
        break;
    case Kind::wait:
        world.now += 2 * settle_timeout;
        break;
    case Kind::edit:
        world.on_disk = 1 - world.on_disk;
        break;
    case Kind::mistype:
    case Kind::correct:
        world.typo_on_disk = step.kind == Kind::mistype;
        break;
    case Kind::apply:
    case Kind::renumber:
        run_apply(world, step.mode());
        break;
    case Kind::waive_by_name:
        return run_accept(world, Acceptance::waive, p);
    case Kind::accept:
    case Kind::accept_force:
        return run_accept(world, step.kind == Kind::accept_force ? Acceptance::waive : Acceptance::forget);
    }
    return {};
}

} // namespace

std::string Step::str(const Model& model) const {
    constexpr std::array texts{" goes",
                               " loses its RDMA device",
                               " no longer opens",
                               " loses its link",
                               " is lent",
                               " is bonded",
                               " leaves its bond",
                               " returns",
                               " is replaced",
                               " is waived by accept --force NAME",
                               "the power goes off",
                               "a boot",
                               "a boot without the record",
                               "time passes",
                               "the rule is edited",
                               "the rule is mistyped",
                               "the typo is corrected",
                               "apply",
                               "apply --renumber",
                               "accept",
                               "accept --force"};
    return (kind < Kind::power_off ? model.parts[part].label : "") + texts.at(static_cast<std::size_t>(kind));
}

World first_world(const Model& model) {
    World world{&model, std::vector<Hardware>(model.parts.size())};
    world.memory.resize(model.parts.size());
    take({Kind::boot_without_record}, world);
    take({Kind::wait}, world);
    return world;
}

std::vector<Step> possible_steps(const World& world) {
    std::vector<Step> steps{{Kind::boot}};
    const auto add = [&](bool possible, std::initializer_list<Kind> kinds) {
        for (const Kind kind : possible ? kinds : std::initializer_list<Kind>{})
            steps.push_back({kind});
    };
    // An admin who applies a typo has been warned, and with no record there is nothing to keep.
    add(!world.typo_on_disk, {Kind::boot_without_record});
    add(world.running && !world.typo_on_disk, {Kind::edit, Kind::apply, Kind::renumber});
    add(world.running, {Kind::power_off, Kind::wait, Kind::accept, Kind::accept_force});
    add(world.running && world.typo_on_disk, {Kind::correct});
    add(world.running && !world.typo_on_disk && world.model->mistyped && world.on_disk == 0 && world.in_force == 0 &&
            has_recorded_first_edition(world),
        {Kind::mistype});
    for (std::size_t p = 0; p < world.size(); p += functions_of(world, p).size())
        add_steps_of_part(steps, world, p);
    return steps;
}

Findings take(const Step& step, World& world) {
    const std::size_t in_force = world.in_force;
    const SharedRecord record = world.record;
    world.now += Time{1};
    Findings printed = act(step, world);
    if (world.running)
        run_service(world);
    remember(step, world, world.in_force != in_force, world.record != record);
    return printed;
}

} // namespace rdmaname::exhaustive
