#include "product.h"

#include "engine/apply.h"
#include "engine/audit.h"
#include "engine/list_devices.h"
#include "health/acceptance.h"
#include "health/examination.h"
#include "health/job_setup.h"
#include "jobs/job_gpus.h"
#include "naming/recording.h"
#include "naming/retention.h"

namespace rdmaname::exhaustive {
namespace {

constexpr const char* this_boot = "this boot";

const Hardware& hardware_of(const World& world, const std::string& name) {
    return *std::ranges::find(world.hardware, name, &Hardware::name);
}

class ModelAdapters final : public Adapters {
public:
    explicit ModelAdapters(const World& world) : world_{world} {}

    Listing list(const PlanContext& context) override {
        Listing listing = listing_of(context);
        for (auto& listed : listing.devices)
            listed.details.ports = {{1, listed.device.card.link}};
        return listing;
    }

    void read_states(Listing& listing, const std::set<std::string>& names,
                     const std::set<std::string>& /*glanced*/) override {
        for (auto& listed : listing.devices)
            if (names.contains(listed.device.name))
                listed.details.ports.front().state =
                    condition_of(listed.device.name) == Condition::down ? "down" : "active";
    }

    std::vector<std::optional<Finding>> probe(const std::vector<ProbeRequest>& requests) override {
        std::vector<std::optional<Finding>> failures;
        for (const auto& [name, port, try_rc] : requests) {
            failures.emplace_back();
            if (condition_of(name) == Condition::fatal || (port && condition_of(name) == Condition::down))
                failures.back() = Finding{Code::unusable, Severity::error, name, name + " does not work"};
        }
        return failures;
    }

private:
    Condition condition_of(const std::string& name) const { return hardware_of(world_, name).condition; }

    const World& world_;
};

// The rules outlive the plan.
PlanContext read_and_plan(const World& world, Host host, const Rules& rules, Mode mode) {
    PlanContext context;
    context.rules = {std::shared_ptr<void>{}, &rules};
    context.record = {RecordFile::Status::valid, *world.record, "", ""};
    context.host = std::move(host);
    context.now = world.now;
    context.plan = make_plan(*context.rules, context.host, world.record.get(), world.state(), world.now, mode);
    return context;
}

// It has waited for a card in transit, in vain.
PlanContext read_as_a_reader(const World& world) {
    Host host = world.host();
    host.transit_is_loss = true;
    return read_and_plan(world, host, world.rules(), Mode::name_new);
}

void make_renames(World& world, PlanContext& context) {
    for (const auto& rename : context.plan.renames)
        world.rename(rename.index, rename.to.str());
    context.plan.state = after_renames(context.plan);
    context.plan.renames.clear();
    world.store(context.plan.state);
}

PlanContext reconcile(World& world, Mode mode) {
    PlanContext context = read_and_plan(world, world.host(), world.rules(), mode);
    make_renames(world, context);
    return context;
}

void record(World& world, const PlanContext& context, Forget forget = Forget::nothing) {
    if (!may_record(context.plan.state, *context.rules, *world.record))
        return;
    const Selection job_ports = select_ports(ModelAdapters{world}.list(context), {});
    if (const Record record = updated_record(*world.record, context.plan, {this_boot, forget, job_ports.link});
        record != *world.record)
        world.record = share(record);
}

bool is_refused(const PlanContext& context) {
    return count(plan_findings(context), Severity::error) > 0;
}

Findings examine(const World& world, const PlanContext& context, Findings findings, const Demands& demands) {
    ModelAdapters adapters{world};
    add_device_findings(findings, context, adapters, demands);
    return findings;
}

Job run_exec(const World& world, const PlanContext& context, std::optional<std::string> gpu) {
    static const Paths unused;
    ModelAdapters adapters{world};
    const JobSetup setup = set_up_job(unused, context, adapters, {.consumers = {}, .gpu = std::move(gpu)});
    return setup.faults.empty() ? setup.selection.devices() : Job{};
}

} // namespace

void take_rules(World& world) {
    world.in_force = world.on_disk;
    world.with_typo.reset();
    if (!world.typo_on_disk)
        return;
    const Rules& rules = world.model->mistyped.value();
    const auto retained = lines_to_retain(rules, *world.record, [&](const Rules&) { return world.model->machine; });
    world.with_typo = std::make_shared<const Rules>(with_retained_lines(rules, retained));
}

void run_helper(World& world, Mode mode) {
    reconcile(world, mode);
}

void run_service(World& world) {
    PlanContext context = reconcile(world, Mode::undo_foreign);
    ModelAdapters adapters{world};
    if (const auto working = ask_devices(context, adapters, {}).ended; !working.empty()) {
        for (const auto& device : working)
            end_waiver(context.plan.state, device, world.now);
        world.store(context.plan.state);
        context = reconcile(world, Mode::undo_foreign);
    }
    record(world, context);
}

std::optional<std::vector<std::string>> run_plan(const World& world, Mode mode) {
    const PlanContext context = read_and_plan(world, world.host(), world.model->rules.at(world.on_disk), mode);
    if (is_refused(context))
        return std::nullopt;
    std::vector<std::string> names(world.size());
    for (const auto& device : context.host.devices)
        names.begin()[&hardware_of(world, device.name) - world.hardware.data()] = context.plan.target_of(device);
    return names;
}

void run_apply(World& world, Mode mode) {
    PlanContext context = read_and_plan(world, world.host(), world.model->rules.at(world.on_disk), mode);
    if (is_refused(context))
        return;
    world.in_force = world.on_disk;
    world.with_typo.reset();
    world.edited_at_boot = false;
    make_renames(world, context);
    record(world, context);
}

Findings run_accept(World& world, Acceptance acceptance, std::optional<std::size_t> part) {
    PlanContext before = read_as_a_reader(world);
    make_renames(world, before);
    AcceptRequest request{acceptance};
    if (part)
        request.names = {world.hardware[*part].name};
    ModelAdapters adapters{world};
    world.store(state_after(request, ask_devices(before, adapters, request), before));
    record(world, reconcile(world, Mode::name_new), request.names.empty() ? Forget::unmanaged_names : Forget::nothing);
    const PlanContext after = read_as_a_reader(world);
    return examine(world, after, name_faults(after), {.job_ports = request.acceptance == Acceptance::waive});
}

View look_at(const World& world) {
    const PlanContext context = read_as_a_reader(world);
    const Findings of_names = name_findings(context, this_boot);
    View view;
    view.settled = context.plan.state.settling.done();
    view.verify = examine(world, context, of_names, {});
    view.verify_fabric = examine(world, context, of_names, {.job_ports = true});
    view.job = run_exec(world, context, std::nullopt);
    for (std::size_t gpu = 0; gpu < context.host.topology.gpus.size(); gpu++)
        view.job_of_gpu.push_back(run_exec(world, context, std::to_string(gpu)));
    Listing listing = ModelAdapters{world}.list(context);
    assign_gpus(listing);
    for (const auto& listed : listing.devices)
        view.gpus[listed.device.name] = listed.gpus;
    return view;
}

} // namespace rdmaname::exhaustive
