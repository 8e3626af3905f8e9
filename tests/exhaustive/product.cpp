#include "product.h"

#include "jobs/affinity.h"
#include "jobs/job_gpus.h"
#include "jobs/selection.h"
#include "model/text.h"
#include "naming/recording.h"
#include "naming/verdict.h"

namespace rdmaname::exhaustive {
namespace {

constexpr const char* this_boot = "this boot";

Plan plan_for(const World& world, const Rules& rules, Mode mode) {
    return make_plan(rules, world.host(), world.record.get(), world.state(), world.now, mode);
}

void carry_out(World& world, Plan& plan) {
    for (const auto& rename : plan.renames)
        world.rename(rename.index, rename.to.str());
    plan.state = after_renames(plan);
    plan.renames.clear();
    world.store(plan.state);
}

void record(World& world, const Plan& plan, Forget forget = Forget::nothing) {
    if (!may_record(plan.state, world.rules()))
        return;
    if (const Record record = updated_record(*world.record, plan, this_boot, forget); record != *world.record)
        world.record = share(record);
}

bool is_refused(const Plan& plan) {
    return count(plan.conflicts, Severity::error) > 0;
}

const Hardware& hardware_of(const World& world, const Device& device) {
    return *std::ranges::find(world.hardware, device.name, &Hardware::name);
}

Listing listing_of(const World& world, const Plan& plan, const Host& host) {
    Listing listing{"", host.machine, {}, host.idle};
    for (std::size_t d = 0; d < plan.state.devices.size(); d++) {
        const Device& device = plan.state.devices[d].device;
        const Rule* rule = plan.matches[d];
        const char* state = hardware_of(world, device).condition == Condition::down ? "down" : "active";
        listing.devices.push_back({device, {{{1, device.card.link, state}}}, "", rule && rule->fabric});
        if (const GpuLine* line = plan.gpu_line(rule))
            listing.devices.back().recorded_gpu = line->recorded_gpu(device);
    }
    listing.has_fabric_line = std::ranges::any_of(
        world.rules().lines, [&](const Rule& rule) { return rule.fabric && !plan.is_inert(rule, host.machine); });
    for (const auto& tracked : plan.state.unlisted)
        if (tracked.device.presence == Presence::lent)
            listing.lent.push_back({.device = tracked.device});
    listing.topology = host.topology;
    return listing;
}

} // namespace

void run_helper(World& world, Mode mode) {
    Plan plan = plan_for(world, world.rules(), mode);
    carry_out(world, plan);
}

void run_service(World& world) {
    Plan plan = plan_for(world, world.rules(), Mode::undo_foreign);
    carry_out(world, plan);
    record(world, plan);
}

std::optional<std::vector<std::string>> run_plan(const World& world, Mode mode) {
    const Plan plan = plan_for(world, world.model->rules.at(world.on_disk), mode);
    if (is_refused(plan))
        return std::nullopt;
    std::vector<std::string> names(world.size());
    for (std::size_t d = 0; d < plan.state.devices.size(); d++)
        names.begin()[&hardware_of(world, plan.state.devices[d].device) - world.hardware.data()] = plan.target_of(d);
    return names;
}

void run_apply(World& world, Mode mode) {
    Plan plan = plan_for(world, world.model->rules.at(world.on_disk), mode);
    if (is_refused(plan))
        return;
    world.in_force = world.on_disk;
    carry_out(world, plan);
    record(world, plan, mode == Mode::renumber ? Forget::numbers : Forget::nothing);
}

Findings run_accept(World& world, const AcceptOptions& options) {
    world.store(accepted(plan_for(world, world.rules(), Mode::name_new), world.host(), world.now, options.force));
    Plan plan = plan_for(world, world.rules(), Mode::name_new);
    carry_out(world, plan);
    record(world, plan, Forget::unmanaged_names);
    return check_plan(plan, world.rules(), world.host(), *world.record, this_boot, world.now);
}

View look_at(const World& world) {
    const Host host = world.host();
    const Plan plan = plan_for(world, world.rules(), Mode::name_new);
    View view;
    view.settled = plan.state.settling.done;
    view.verify = check_plan(plan, world.rules(), host, *world.record, this_boot, world.now);
    for (const auto& tracked : plan.state.devices)
        if (tracked.has_assigned_name() && hardware_of(world, tracked.device).condition == Condition::fatal)
            view.verify.push_back({Code::unusable, error_if(tracked.assignment->required), tracked.device.name});

    Listing listing = listing_of(world, plan, host);
    const Selection selection = select_ports(listing, {});
    view.verify_fabric = view.verify;
    append(view.verify_fabric, selection.ports_down);
    const bool runs = plan.awaited.missing.empty() && names_final(plan) && !selection.chosen.empty();
    view.job = runs ? selection.entries(false) : Job{};
    for (std::size_t gpu = 0; gpu < host.topology.gpus.size(); gpu++) {
        const auto own = runs ? devices_of_gpu(listing, selection.names(), std::to_string(gpu)) : Affinity{};
        view.job_of_gpu.emplace_back(own.devices.begin(), own.devices.end());
    }
    assign_gpus(listing);
    for (const auto& listed : listing.devices)
        view.gpus[listed.device.name] = listed.gpus;
    return view;
}

} // namespace rdmaname::exhaustive
