#include "verdict/missing.h"

#include "model/driver_table.h"
#include "model/text.h"
#include "naming/waivers.h"
#include "verdict/usability.h"

namespace rdmaname {
namespace {

// Rules by address hold on every machine of the type, so they do no harm if they end up in the image.
constexpr const char* pinning_advice =
    " To run this machine as it is, take what 'rdmaname init --keep-names' prints on a fully populated machine of its "
    "type, save that here as /etc/rdmaname/rules.d/00-pins.rules, and run 'rdmaname apply', then 'rdmaname accept "
    "--force'.";

// The advice for a card that the rules require, which a plain `accept` cannot forget.
Fix waiving() {
    return {"To run this machine as it is, use 'rdmaname accept --force'.", Remedy::accept_force};
}

Finding missing(std::string device, std::string message, Fix fix) {
    return {Code::missing, Severity::error, std::move(device), std::move(message), std::move(fix)};
}

std::string gpu_in_words(unsigned gpu, const Plan& plan) {
    return fmt::format("GPU {} ({})", gpu, plan.gpus[gpu].pci.str());
}

// A present card that the slot's rule would match if its address were listed, or null.
const Card* stray_card(const Slot& slot, const State& state, const Machine& machine) {
    const auto present = state.present();
    const auto is_of_the_rule = [&](const Slot* s) { return s->rule == slot.rule; };
    for (const Slot* other : present) {
        Card moved = other->card();
        moved.pci = slot.card().pci;
        const auto is_like = [&](const Slot* s) { return is_of_the_rule(s) && s->card().pci_id == moved.pci_id; };
        if (other->card().pci && (!other->rule || other->rule > slot.rule) &&
            !contains(slot.rule->positions, other->card().pci) && slot.rule->fits(moved, machine) &&
            (std::ranges::none_of(present, is_of_the_rule) || std::ranges::any_of(present, is_like)))
            return &other->card();
    }
    return nullptr;
}

// Explains why the device at the slot's address does not fill the slot.
void blame_device(Finding& finding, const Slot& slot, const Slot& there, const State& state, const Machine& machine) {
    const Card& card = there.device.card;
    const Condition* condition = slot.rule->mismatch(card, machine);
    if (condition && (condition->key() == "link" || (!links_agree(slot.card().link, card.link)))) {
        const bool is_ethernet = card.link == Link::ethernet;
        finding.message +=
            fmt::format(": the adapter at that address is now in {} mode", is_ethernet ? "Ethernet" : "InfiniBand");
        finding.fix = fmt::format("Set its ports to {}, with mlxconfig's LINK_TYPE_P1 on a ConnectX, and reboot.",
                                  is_ethernet ? "InfiniBand" : "Ethernet");
    } else if (condition || (there.rule && there.rule < slot.rule)) {
        finding.message += condition ? ": the device at that address does not meet " + printable(condition->str())
                                     : ": " + there.rule->id.str() + " names the device at that address first";
        const Rule* to_blame = slot.rule->shipped && there.rule && there.rule < slot.rule ? there.rule : slot.rule;
        finding.fix = to_blame->shipped
                          ? advice_to_add_rule(*slot.rule, card, machine)
                          : "Correct the device or " + to_blame->id.str() + ", then run 'rdmaname apply'.";
    } else if (!slot.remembered) {
        // This happens after a first boot with half the GPUs.
        finding.message = slot.assignment->name + " is missing: the adapter for it at " + card.place() +
                          " has another name, from a boot with other GPUs";
        finding.fix = state.count(Presence::in_other_netns) > 0
                          ? Fix{"Run 'rdmaname apply --renumber' once no job runs, and no device is in another network "
                                "namespace."}
                          : Fix{"Run 'rdmaname apply --renumber' while no job runs.", Remedy::renumber};
    }
}

void explain_place(Finding& finding, const Slot& slot, const Plan& plan, const Host& host) {
    const State& state = plan.state;
    const auto function = std::ranges::find(host.deviceless, slot.card().pci, &PciFunction::pci);
    const auto there = std::ranges::find_if(state.slots, [&](const Slot& s) {
        return !s.is_absent() && s.card().pci == slot.card().pci && s.card().kind != Kind::sf && !s.device.sub_device;
    });
    if (function != host.deviceless.end())
        explain_no_device(finding, *function, host.drivers);
    else if (there != state.slots.end() && slot.rule)
        blame_device(finding, slot, *there, state, host.machine);
    else if (const GpuRule* by_gpu = plan.gpu_rule(slot.rule);
             slot.newcomer && by_gpu && by_gpu->is_sure_of(*slot.newcomer))
        finding.fix.add({"If the adapter at " + slot.newcomer->str() +
                             " is its replacement, run 'rdmaname apply --renumber' while no job runs.",
                         Remedy::renumber});
    else if (const Card* stray = slot.remembered ? nullptr : stray_card(slot, state, host.machine))
        finding.fix = "The rule does not list the adapter at " + stray->place() + ". If " + slot.place() +
                      " is mistyped, correct it in " + slot.rule->id.str() + " and run 'rdmaname apply'." +
                      where_to_edit(*slot.rule);
}

// The machine has never had the card, so it may lack it by design.
std::string by_design_advice(const GpuRule& by_gpu) {
    if (!by_gpu.rule->expect.empty())
        return {};
    return fmt::format(
        " If this type of machine has no more adapters, add expect={} to {}; 'rdmaname init' prints its rules.",
        by_gpu.pairing.seats.size(), by_gpu.rule->id.str());
}

// The machine has never had this card, so only the tree asks for it.
void explain_gpu(Finding& finding, const Slot& slot, const Plan& plan) {
    finding.message += ": " + gpu_in_words(slot.gpus.front(), plan) + " lacks an adapter";
    for (const auto& group : plan.gpu_rule(slot.rule)->pairing.groups)
        if (contains(group.gpus, slot.gpus.front()) && !group.place.empty())
            finding.fix.advice += " It belongs with " + group.place + ".";
    finding.fix.advice += by_design_advice(*plan.gpu_rule(slot.rule));
}

// The one GPU of another model, such as a display adapter, or null.
const PciEndpoint* lone_other_model(const std::vector<PciEndpoint>& gpus) {
    std::map<std::string_view, std::size_t> counts;
    for (const auto& gpu : gpus)
        counts[gpu.pci_id]++;
    const auto lone = std::ranges::find_if(gpus, [&](const PciEndpoint& gpu) { return counts[gpu.pci_id] == 1; });
    return counts.size() == 2 && gpus.size() > 2 && lone != gpus.end() ? &*lone : nullptr;
}

// A card whose driver may yet come must not be waived, so the advice does not offer that.
bool waits_for_drivers(const std::optional<PciAddress>& place, const Drivers& drivers) {
    return drivers.are_loading() || (place && drivers.has_openibd && drivers.absent_modules.contains(*place));
}

Finding absent_card(const Slot& slot, const Plan& plan, const Host& host) {
    const std::string& name = slot.assignment->name;
    const std::string place = slot.place();
    const std::string subject =
        name.empty() ? "the adapter at " + place : printable(name) + (place.empty() ? "" : " (" + place + ")");
    Finding finding = missing(name, subject + " is missing", ask_doctor);
    if (!place.empty())
        explain_place(finding, slot, plan, host);
    else if (!slot.gpus.empty())
        explain_gpu(finding, slot, plan);
    if (waiver_for(slot, plan.state) && !waits_for_drivers(slot.card().pci, host.drivers))
        finding.fix.add(slot.is_demanded ? waiving() : forgetting_or_waiving());
    return finding;
}

Finding ambiguous_cards(const Shortfall& shortfall, const Plan& plan) {
    const GpuRule& by_gpu = *plan.gpu_rule(shortfall.rule);
    const GpuGroup& group = by_gpu.pairing.groups[shortfall.position];
    std::vector<std::string> names;
    std::vector<std::string> gpus;
    for (const Slot* slot : by_gpu.ambiguous_in(group, plan.state)) {
        names.push_back(slot->assignment->name);
        if (const std::string gpu = gpu_in_words(slot->gpus.front(), plan); !contains(gpus, gpu))
            gpus.push_back(gpu);
    }
    return missing(names.size() == 1 ? names.front() : "",
                   list_in_words(names, "or") + " is missing: " + list_in_words(gpus, "or") +
                       " lacks an adapter, and the tree does not tell which, so the others there are not named",
                   "Look for the adapter in lspci and dmesg. It belongs with " + group.place + "." +
                       by_design_advice(by_gpu) + pinning_advice);
}

Finding wrong_count(const Shortfall& shortfall) {
    const Rule& rule = *shortfall.rule;
    const std::string& pattern = rule.name.pattern();
    // This includes the absent cards that have findings of their own.
    const unsigned found = shortfall.waiver.value().as<waived::Count>()->devices;
    const std::string numbers =
        fmt::format("the rule expects {} and finds {} ({})", list_in_words(numbers_as_text(rule.expect), "or"),
                    shortfall.found, rule.id.str());
    const auto next = std::ranges::upper_bound(rule.expect, found);
    const auto places = mapped(shortfall.free_positions,
                               [&](std::size_t p) { return rule.name_at(p) + " (" + rule.positions[p].str() + ")"; });
    Finding finding =
        next == rule.expect.end()
            ? missing("", "there are too many devices for " + pattern + ": " + numbers,
                      "Narrow the rule's conditions or change its expect, then run 'rdmaname apply'." +
                          where_to_edit(rule))
            : missing("",
                      count_of(*next - found, "device") + " for " + pattern + (*next - found == 1 ? " is" : " are") +
                          " missing" + (places.empty() ? "" : " among " + list_in_words(places)) + ": " + numbers,
                      "Look for the adapters in lspci and dmesg. 'rdmaname plan -v' shows a device "
                      "that is there and does not match.");
    finding.fix.add(waiving());
    return finding;
}

Finding absent_gpu(const Shortfall& shortfall, const Plan& plan, const Host& host) {
    const std::size_t gpu = shortfall.position;
    std::vector<std::string> names;
    for (const auto& slot : plan.state.slots)
        if (slot.assignment && contains(slot.assignment->gpus, gpu))
            names.push_back(slot.assignment->name);
    const std::size_t present = host.topology.gpus.size();
    Fix fix{"Look for the GPU in lspci and dmesg."};
    fix.add(plan.is_usual_gpu_count(present) ? forgetting_or_waiving() : waiving());
    return missing(names.size() == 1 ? names.front() : "",
                   fmt::format("{} is missing from {}: this machine has {}, and had {}",
                               names.empty() ? "a GPU" : "the GPU of " + list_in_words(names), plan.gpus[gpu].pci.str(),
                               count_of(present, "GPU"), plan.gpus.size()),
                   fix);
}

Finding wrong_gpu_count(const Shortfall& shortfall, const Plan& plan) {
    const Rule& rule = *shortfall.rule;
    const GpuRule& by_gpu = *plan.gpu_rule(&rule);
    const std::size_t present = plan.gpus.size();
    const unsigned before = plan.state.gpus ? plan.state.gpus->count : 0;
    Finding finding = missing("",
                              "a GPU is missing: this machine has " + count_of(present, "GPU") +
                                  (present < before ? fmt::format(", and had {}", before)
                                                    : ", and " + rule.name.pattern() + " needs " +
                                                          list_in_words(numbers_as_text(rule.gpu_counts), "or")),
                              "Look for the GPU in lspci and dmesg.");
    const bool is_usual = rule.is_usual_gpu_count(present);
    if (shortfall.waiver) {
        if (present >= before)
            finding.fix.advice += " If no GPU is missing, correct gpus= in " + rule.id.str() + ".";
        finding.fix.add(is_usual ? forgetting_or_waiving() : waiving());
        return finding;
    }
    if (const PciEndpoint* other =
            !is_usual && contains(rule.gpu_counts, present - 1) ? lone_other_model(plan.gpus) : nullptr) {
        finding.message = "a GPU of another model, " + other->pci.str() + " (" + printable(other->pci_id) +
                          "), makes " + count_of(present, "GPU") + " and leaves their numbers ambiguous";
        finding.fix = "Name the adapters by their addresses; 'rdmaname init' prints such rules.";
    } else {
        finding.fix.advice += pinning_advice;
        // If a card has no GPU beside it, one is really lost, and gpus= would only hide that.
        if (!is_usual && by_gpu.pairing.seats.size() >= by_gpu.candidates.size())
            finding.fix.advice += fmt::format(
                " Only if every machine of this type has {0}, add gpus={0} to {1}; 'rdmaname init' prints its rules.",
                present, rule.id.str());
    }
    finding.message += ", so no adapter is named after its GPU";
    return finding;
}

Finding tell(const Shortfall& shortfall, const Plan& plan, const Host& host) {
    switch (shortfall.kind) {
    case Shortfall::Kind::ambiguous_cards:
        return ambiguous_cards(shortfall, plan);
    case Shortfall::Kind::count:
        return wrong_count(shortfall);
    case Shortfall::Kind::gpu:
        return absent_gpu(shortfall, plan, host);
    case Shortfall::Kind::gpu_count:
        return wrong_gpu_count(shortfall, plan);
    case Shortfall::Kind::data_direct:
        return missing("",
                       "the numbers of " + shortfall.rule->name.pattern() +
                           " are ambiguous: " + plan.gpu_rule(shortfall.rule)->place_doubt,
                       "Look for the cause in dmesg, and reboot. Or name the adapters by their addresses, with {pos} "
                       "and serves=.");
    case Shortfall::Kind::function:
        break;
    }
    const PciFunction& function = host.deviceless[shortfall.position];
    Fix fix = fix_for_no_device(function, host.drivers);
    if (!waits_for_drivers(function.pci, host.drivers))
        fix.add({"If it is meant to have none, run 'rdmaname accept'.", Remedy::accept});
    return missing("",
                   "the adapter at " + function.pci.str() + " (" + printable(function.pci_id) + ") " +
                       why_no_device(function, host.drivers),
                   std::move(fix));
}

} // namespace

std::string why_no_device(const PciFunction& function, const Drivers& drivers) {
    if (drivers.are_loading())
        return "has no RDMA device yet";
    if (const auto absent = drivers.absent_modules.find(function.pci); absent != drivers.absent_modules.end())
        return "has no RDMA device, since " + absent->second + " is not loaded";
    if (function.driver.empty())
        return "has no driver";
    return function.bonded ? "is in a bond, and has no RDMA device of its own or the bond's" : "has no RDMA device";
}

Fix fix_for_no_device(const PciFunction& function, const Drivers& drivers) {
    if (drivers.are_loading())
        return "'rdmaname wait' returns when the drivers are loaded.";
    const auto absent = drivers.absent_modules.find(function.pci);
    if (absent != drivers.absent_modules.end() && drivers.has_openibd && function.pci_id.starts_with(mellanox))
        return restart_openibd();
    if (absent != drivers.absent_modules.end())
        return {"Load the module.", {"modprobe " + absent->second}};
    if (function.driver.empty() || function.bonded || function.is_passed_through())
        return ask_doctor;
    return bring_device_back(function);
}

void explain_no_device(Finding& finding, const PciFunction& function, const Drivers& drivers) {
    finding.message += ": its PCI function is there, but " + why_no_device(function, drivers);
    finding.fix = fix_for_no_device(function, drivers);
}

std::string what_is_loading(const Drivers& drivers) {
    if (drivers.loader == Drivers::Loader::kernel)
        return "the adapter at " + drivers.probed.str() + " is still being probed";
    return drivers.loader == Drivers::Loader::openibd ? "openibd.service is loading or unloading the drivers"
                                                      : "udev may still be loading a driver";
}

std::string why_no_devices(const Host& host) {
    if (host.confined && (!host.inaccessible.empty() || !host.outside_host_namespace))
        return "no RDMA devices were given to this container";
    if (host.confined)
        return "no RDMA devices in this network namespace";
    if (!host.in_other_netns.empty())
        return "no RDMA devices in the host's network namespace";
    if (host.drivers.are_loading())
        return "no RDMA devices yet";

    const auto* adapter = find_or_null(
        host.deviceless, [](const PciFunction& f) { return f.infiniband_class || f.pci_id.starts_with(mellanox); });
    if (!adapter)
        return "no RDMA devices: no InfiniBand or Mellanox adapter is on the PCI bus; see 'rdmaname doctor'";

    return "no RDMA devices: the adapter at " + adapter->pci.str() + " (" + adapter->pci_id + ") " +
           why_no_device(*adapter, host.drivers) + "; see 'rdmaname doctor'";
}

std::string advice_to_add_rule(const Rule& shipped, const Card& card, const Machine& machine) {
    std::string rule = shipped.name.pattern();
    for (const auto& condition : shipped.conditions)
        rule += " " + (condition.holds(card, machine)
                           ? condition.str()
                           : condition.key() + "=" + printable(spell_literal(condition.fact(card, machine))));
    return "If that device is to have the name, add the rule '" + rule + (shipped.optional ? " optional" : "") +
           "' to /etc/rdmaname/rules.d/50-site.rules, then run 'rdmaname apply'.";
}

std::string where_to_edit(const Rule& rule) {
    return rule.shipped ? " It is shipped, so edit a copy of " + rule.id.file + " in /etc/rdmaname/rules.d." : "";
}

Fix forgetting_or_waiving() {
    Fix fix{"If it is gone for good, run 'rdmaname accept'.", Remedy::accept};
    fix.add({"If it will be back, run 'rdmaname accept --force'.", Remedy::accept_force});
    return fix;
}

Finding as_waived(const Finding& missing) {
    return {Code::waived, Severity::warning, missing.device, missing.message,
            "'rdmaname accept --force' has waived it. The waiver ends when it works again."};
}

Findings tell_what_is_missing(const Plan& plan, const Host& host) {
    Findings findings;
    std::set<std::string> told;
    const auto add = [&](const Finding& finding, bool is_waived) {
        if (told.insert(finding.message).second)
            findings.push_back(is_waived ? as_waived(finding) : finding);
    };
    // GPUs come first, since they may be the cause. Counts come last, since they name no card.
    const auto add_shortfalls = [&](bool of_gpus) {
        for (const auto& shortfall : plan.shortfalls)
            if ((shortfall.kind != Shortfall::Kind::count && shortfall.kind != Shortfall::Kind::function) == of_gpus)
                add(tell(shortfall, plan, host), shortfall.is_waived);
    };
    add_shortfalls(true);
    for (const auto& slot : plan.state.slots)
        if (slot.is_missing())
            add(absent_card(slot, plan, host), slot.waiver.has_value());
    add_shortfalls(false);
    for (const Slot* slot : plan.state.listed())
        if (slot->has_broken_device())
            findings.push_back(waived_device(slot->device.name));
    return findings;
}

Finding waived_device(const std::string& name) {
    return as_waived(missing(name, printable(name) + " does not work, and is left out of jobs", ""));
}

Finding recovered_device(const std::string& name) {
    return {Code::waived, Severity::warning, name, printable(name) + " works again, and is still left out of jobs",
            "rdmaname.service ends its waiver within a minute. 'rdmaname accept' does so now."};
}

std::vector<MissingDevice> missing_devices(const Plan& plan) {
    std::vector<MissingDevice> devices;
    for (const auto& slot : plan.state.slots)
        if (slot.is_absent() && slot.is_required() && !slot.is_passed_through)
            devices.push_back({slot.assignment->name, slot.card().pci, slot.origin(), slot.waiver.has_value()});
    for (const auto& shortfall : plan.shortfalls)
        for (const std::size_t position : shortfall.free_positions)
            devices.push_back({shortfall.rule->name_at(position), shortfall.rule->positions[position],
                               shortfall.rule->id.str(), shortfall.is_waived});
    return devices;
}

} // namespace rdmaname
