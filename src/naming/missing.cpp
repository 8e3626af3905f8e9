#include "naming/missing.h"

#include "model/text.h"

namespace rdmaname {
namespace {

// Pins are right on every machine of the type, so they harm none if they get into the image.
constexpr const char* pinning_advice =
    " To run this machine as it is, take what 'rdmaname init --keep-names' prints on a "
    "whole machine of its type, save that here as /etc/rdmaname/rules.d/00-pins.rules, "
    "and run 'rdmaname apply', then 'rdmaname accept --force'.";

// For what only the record asks for, and for what the rules do.
constexpr const char* accepting_advice =
    " If it is gone for good, run 'rdmaname accept'. If it is away for repair, run 'rdmaname accept --force'.";
constexpr const char* waiving_advice = " To run this machine as it is, use 'rdmaname accept --force'.";

Finding missing(std::string device, std::string message, std::string advice) {
    return {Code::missing, Severity::error, std::move(device), std::move(message), std::move(advice)};
}

std::string gpu_in_words(unsigned gpu, const Layout& layout) {
    return fmt::format("GPU {} ({})", gpu, layout.gpus[gpu].pci.str());
}

// One that the line would take but for its address.
const Card* stray_card(const Slot& slot, const State& state, const Machine& machine) {
    const auto is_of_the_line = [&](const DeviceState& t) { return t.rule() == slot.rule; };
    for (const auto& tracked : state.devices) {
        Card moved = tracked.device.card;
        moved.pci = slot.place;
        const auto is_like = [&](const DeviceState& t) {
            return is_of_the_line(t) && t.device.card.pci_id == moved.pci_id;
        };
        if (tracked.device.card.pci && !contains(slot.rule->positions, tracked.device.card.pci) &&
            (!tracked.rule() || tracked.rule() > slot.rule) && slot.rule->fits(moved, machine) &&
            (std::ranges::none_of(state.devices, is_of_the_line) || std::ranges::any_of(state.devices, is_like)))
            return &tracked.device.card;
    }
    return nullptr;
}

// The slot's place has a device that does not fill it.
void blame_device(Lack& lack, const Slot& slot, const DeviceState& there, const Machine& machine) {
    Finding& finding = lack.finding;
    const Card& card = there.device.card;
    const Condition* condition = slot.rule->mismatch(card, machine);
    if (condition && (condition->key() == "link" || (slot.recorded && !links_agree(slot.recorded->link, card.link)))) {
        const bool is_ethernet = card.link == Link::ethernet;
        finding.message +=
            fmt::format(": the card at that address is now in {} mode", is_ethernet ? "Ethernet" : "InfiniBand");
        finding.fix = fmt::format("Set its ports to {}, with mlxconfig's LINK_TYPE_P1 on a ConnectX, and reboot.",
                                  is_ethernet ? "InfiniBand" : "Ethernet");
    } else if (condition || (there.rule() && there.rule() < slot.rule)) {
        finding.message += condition ? ": the device at that address does not meet " + printable(condition->str())
                                     : ": " + there.rule()->origin + " names the device at that address first";
        finding.fix = "Correct the device or " + slot.rule->origin + ", then run 'rdmaname apply'.";
    } else if (!slot.recorded) {
        // As after a first boot with half the GPUs.
        finding.message = slot.assignment.name + " is missing: the card for it at " + card.place() +
                          " has another name, from a boot with other GPUs";
        finding.fix = "Run 'rdmaname apply --renumber' while no job runs, and no device is lent.";
        lack.waiver.reset();
    }
}

void explain_place(Lack& lack, const Slot& slot, const State& state, const Host& host) {
    const auto function = std::ranges::find(host.idle, slot.place, &PciFunction::pci);
    const auto there = std::ranges::find_if(state.devices, [&](const DeviceState& t) {
        return t.device.card.pci == slot.place && t.device.card.kind != Kind::sf && !t.device.sub_device;
    });
    if (function != host.idle.end())
        lack.finding.message += function->bonded
                                    ? ": its PCI function is in a bond, but has no RDMA device of its own or the bond's"
                                    : ": its PCI function is there, but has no RDMA device";
    else if (there != state.devices.end() && slot.rule)
        blame_device(lack, slot, *there, host.machine);
    else if (slot.newcomer)
        lack.finding.fix.advice += " If the card at " + slot.newcomer->str() +
                                   " is its replacement, run 'rdmaname apply --renumber' while no job runs.";
    else if (const Card* stray = slot.recorded ? nullptr : stray_card(slot, state, host.machine))
        lack.finding.fix = "The line does not list the adapter at " + stray->place() + ". If " + slot.place->str() +
                           " is mistyped, correct it in " + slot.rule->origin + " and run 'rdmaname apply'.";
}

// The machine has never had this card, so only the tree asks for it.
void explain_gpu(Finding& finding, const Slot& slot, const Layout& layout) {
    finding.message += ": " + gpu_in_words(slot.gpus.front(), layout) + " lacks an adapter";
    for (const auto& group : layout.gpu_line(slot.rule)->pairing.groups) {
        if (!contains(group.gpus, slot.gpus.front()))
            continue;
        if (!group.place.empty())
            finding.fix.advice += " It belongs with " + group.place + ".";
        if (group.cards == 0)
            finding.fix.advice +=
                " If this type of machine has no card there, add 'optional' to " + slot.rule->origin + ".";
    }
}

// Such as a display adapter, which would be counted with the others.
const PciEndpoint* lone_other_model(const std::vector<PciEndpoint>& gpus) {
    std::map<std::string_view, std::size_t> counts;
    for (const auto& gpu : gpus)
        counts[gpu.pci_id]++;
    const auto lone = std::ranges::find_if(gpus, [&](const PciEndpoint& gpu) { return counts[gpu.pci_id] == 1; });
    return counts.size() == 2 && gpus.size() > 2 && lone != gpus.end() ? &*lone : nullptr;
}

} // namespace

Finding waived_lack(const Lack& lack) {
    return {Code::waived, Severity::warning, lack.finding.device, lack.finding.message,
            "Repair it when you can. Until then, 'rdmaname accept --force' has waived it."};
}

Finding waived_device(const std::string& name) {
    return waived_lack({missing(name, printable(name) + " does not work, and is left out of jobs", "")});
}

Lack absent_card(const Slot& slot, const Layout& layout, const State& state, const Host& host) {
    const auto& [name, pattern, number, start, required, origin] = slot.assignment;
    const std::string place = slot.place ? slot.place->str() : "";
    const std::string subject =
        name.empty() ? "the adapter at " + place : printable(name) + (slot.place ? " (" + place + ")" : "");
    Lack lack{missing(name, subject + " is missing", "Look for the card in lspci, and for the cause in dmesg."),
              Waiver{Waiver::Kind::card, pattern, name, place},
              slot.counts,
              {{name, slot.place, origin}},
              slot.recorded.has_value()};
    lack.patterns.insert(pattern);
    if (slot.place)
        explain_place(lack, slot, state, host);
    else if (!slot.gpus.empty())
        explain_gpu(lack.finding, slot, layout);
    if (lack.waiver)
        lack.finding.fix.advice += slot.is_demanded ? waiving_advice : accepting_advice;
    return lack;
}

Lack cards_in_doubt(const GpuLine& line, const GpuGroup& group, const Layout& layout) {
    Lack lack{.finding = {}, .patterns = {line.rule->name.pattern()}};
    std::vector<std::string> names;
    std::vector<std::string> gpus;
    for (const auto& slot : layout.slots)
        if (slot.rule == line.rule && slot.status == Slot::Status::in_doubt && contains(group.gpus, slot.gpus.at(0))) {
            names.push_back(slot.assignment.name);
            lack.absent.push_back({slot.assignment.name, std::nullopt, line.rule->origin});
            if (const std::string gpu = gpu_in_words(slot.gpus.front(), layout); !contains(gpus, gpu))
                gpus.push_back(gpu);
        }
    lack.finding = missing(names.size() == 1 ? names.front() : "",
                           list_in_words(names, "or") + " is missing: " + list_in_words(gpus, "or") +
                               " lacks an adapter, and the tree does not tell which, so the others there are not named",
                           "Look for the card in lspci, and for the cause in dmesg. It belongs with " + group.place +
                               "." + pinning_advice);
    return lack;
}

Lack wrong_count(const Shortfall& shortfall, unsigned found) {
    const Rule& rule = *shortfall.rule;
    const std::string& pattern = rule.name.pattern();
    const std::string numbers =
        fmt::format("the line expects {} and finds {} ({})", list_in_words(numbers_as_text(rule.expect), "or"),
                    shortfall.found, rule.origin);
    const auto next = std::ranges::upper_bound(rule.expect, found);
    Lack lack{missing("", "there are too many devices for " + pattern + ": " + numbers,
                      "Narrow the line's conditions or change its expect, then run 'rdmaname apply'."),
              Waiver{Waiver::Kind::count, pattern, rule.conditions_str(), "", found},
              {pattern}};
    lack.is_excess = next == rule.expect.end();
    if (!lack.is_excess) {
        std::vector<std::string> places;
        for (const auto& address : shortfall.free_positions) {
            places.push_back(rule.name_at(address) + " (" + address.str() + ")");
            lack.absent.push_back({rule.name_at(address), address, rule.origin});
        }
        lack.finding.message = count_of(*next - found, "device") + " for " + pattern +
                               (*next - found == 1 ? " is" : " are") + " missing" +
                               (places.empty() ? "" : " among " + list_in_words(places)) + ": " + numbers;
        lack.finding.fix = "Look for the cards in lspci, and for the cause in dmesg. 'rdmaname plan -v' shows a device "
                           "that is there and does not match.";
    }
    lack.finding.fix.advice += waiving_advice;
    return lack;
}

Lack absent_gpu(unsigned gpu, const GpuLine& line, const Layout& layout, const Host& host) {
    std::vector<std::string> names;
    for (const auto& slot : layout.slots)
        if (contains(slot.gpus, gpu))
            names.push_back(slot.assignment.name);
    const std::string place = layout.gpus[gpu].pci.str();
    return {missing(names.size() == 1 ? names.front() : "",
                    fmt::format("{} is missing from {}: this machine has {}, and had {}",
                                names.empty() ? "a GPU" : "the GPU of " + list_in_words(names), place,
                                count_of(host.topology.gpus.size(), "GPU"), layout.gpus.size()),
                    std::string{"Look for the GPU in lspci and dmesg."} +
                        (line.rule->is_usual_gpu_count(host.topology.gpus.size()) ? accepting_advice : waiving_advice)),
            Waiver{Waiver::Kind::gpu, line.rule->name.pattern(), "", place},
            {line.rule->name.pattern()},
            {},
            true};
}

Lack wrong_gpu_count(const GpuLine& line, const Layout& layout, const State& state) {
    const Rule& rule = *line.rule;
    const auto present = static_cast<unsigned>(layout.gpus.size());
    const unsigned before = state.gpus ? state.gpus->count : 0;
    Lack lack{missing("",
                      "a GPU is missing: this machine has " + count_of(present, "GPU") +
                          (present < before ? fmt::format(", and had {}", before)
                                            : ", and " + rule.name.pattern() + " needs " +
                                                  list_in_words(numbers_as_text(rule.gpu_counts), "or")),
                      "Look for the GPU in lspci and dmesg."),
              Waiver{Waiver::Kind::gpu, rule.name.pattern(), "", "", present},
              {rule.name.pattern()}};
    Finding& finding = lack.finding;
    const bool is_usual = rule.is_usual_gpu_count(present);
    if (line.has_record) {
        finding.fix.advice += is_usual ? accepting_advice : waiving_advice;
        return lack;
    }
    lack.waiver.reset();
    if (const PciEndpoint* other =
            !is_usual && contains(rule.gpu_counts, present - 1) ? lone_other_model(layout.gpus) : nullptr) {
        finding.message = "a GPU of another model, " + other->pci.str() + " (" + printable(other->pci_id) +
                          "), makes " + count_of(present, "GPU") + " and puts their numbers in doubt";
        finding.fix = "Name the adapters by their addresses; 'rdmaname init' prints such lines.";
    } else {
        finding.fix.advice += pinning_advice;
        // A card that no GPU is beside has lost its own.
        if (!is_usual && line.pairing.seats.size() >= line.candidates.size())
            finding.fix.advice +=
                fmt::format(" Only if every machine of this type has {0}, add gpus={0} to {1}.", present, rule.origin);
    }
    finding.message += ", so no adapter is named after its GPU";
    return lack;
}

} // namespace rdmaname
