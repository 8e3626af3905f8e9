#include "init/starter.h"

#include "init/gpu_offer.h"
#include "model/text.h"
#include "verdict/advice.h"
#include "verdict/missing.h"

#include <utility>

namespace rdmaname {

namespace {

struct Pin {
    std::string stem;
    std::optional<unsigned> number;
    const Device* device = nullptr;
    bool alone = false;    // on its PCI function, so that the address tells it
    std::string options{}; // those of its line that do not depend on the name

    std::string name() const { return stem + (number ? std::to_string(*number) : ""); }
};

// Their libraries look for the kernel's name.
bool needs_kernel_name(const Card& card) {
    return card.driver == "hfi1" || card.driver == "efa";
}

std::string offered_stem(const Card& card) {
    const std::string family = card.driver.substr(0, card.driver.find('_'));
    const std::string stem = family + (card.link == Link::infiniband ? "_ib" : "_eth");
    return DeviceName::problem(stem) ? "rdma_dev" : stem;
}

Pin pin_of(const std::string& name, const Device& device) {
    const auto [stem, digits] = split_number(name);
    const auto number = parse_number<std::uint16_t>(digits);
    if (number && std::to_string(*number) == digits)
        return {stem, *number, &device};
    return {name, std::nullopt, &device};
}

// Null unless a {gpu} line of the file names it.
const std::string* name_after_gpu(const Device& device, const GpuNames& names) {
    const auto found =
        device.card.kind == Kind::physical && device.card.pci ? names.find(*device.card.pci) : names.end();
    return found == names.end() || device.sub_device ? nullptr : &found->second;
}

// Empty if it is to be offered one.
std::string name_to_pin(const DeviceState& tracked, Pinning pinning) {
    if (pinning == Pinning::present_names && !DeviceName::problem(tracked.device.name))
        return tracked.device.name;
    return tracked.assignment ? tracked.assignment->name : "";
}

bool is_to_be_pinned(const DeviceState& tracked) {
    const Device& device = tracked.device;
    if (device.card.kind != Kind::physical || device.sub_device)
        return false;
    if (tracked.assignment)
        return tracked.assignment->required && !tracked.assignment->keeps();
    // An internal function that has a name keeps it, and any other is left out.
    return !device.card.internal && device.presence != Presence::merged && !needs_kernel_name(device.card);
}

std::vector<Pin> pins_of(const Plan& plan, const GpuNames& gpu_names, Pinning pinning) {
    std::map<std::string, unsigned> next_number; // past the highest: a gap may be the name of an absent card
    std::map<std::optional<PciAddress>, unsigned> on_function;
    for (const auto& tracked : plan.state.devices) {
        const Device& device = tracked.device;
        const std::string* by_gpu = name_after_gpu(device, gpu_names);
        if (const Pin pin = pin_of(by_gpu ? *by_gpu : name_to_pin(tracked, pinning), device); pin.number)
            next_number[pin.stem] = std::max(next_number[pin.stem], *pin.number + 1);
        on_function[device.card.pci] += device.card.kind == Kind::physical && !device.sub_device ? 1 : 0;
    }

    std::vector<Pin> pins;
    for (const auto& tracked : plan.state.devices) {
        const Device& device = tracked.device;
        if (name_after_gpu(device, gpu_names) || !is_to_be_pinned(tracked))
            continue;
        const std::string name = name_to_pin(tracked, pinning);
        const std::string stem = offered_stem(device.card);
        Pin pin = name.empty() ? Pin{stem, next_number[stem]++, &device} : pin_of(name, device);
        pin.alone = device.card.pci && on_function[device.card.pci] == 1;
        if (const Rule* rule = tracked.rule())
            pin.options = std::string{rule->fabric ? " fabric" : ""} + (rule->altname ? " altname" : "");
        pins.push_back(pin);
    }
    std::sort(pins.begin(), pins.end(),
              [](const Pin& a, const Pin& b) { return std::tie(a.stem, a.number) < std::tie(b.stem, b.number); });
    return pins;
}

// Pins whose numbers follow one another make one line.
std::string run_lines(const std::vector<Pin>& run) {
    std::string text = "\n";
    std::vector<std::string> addresses;
    for (const auto& pin : run) {
        const Card& card = pin.device->card;
        text +=
            "# " + pin.name() + ": " + card.place() + ", " + std::string{to_string(card.link)} +
            (card.board_id.empty() ? "" : ", " + card.board_id) +
            (pin.device->name == pin.name() || pin.device->name.empty() ? "" : ", now " + printable(pin.device->name)) +
            "\n";
        addresses.push_back(card.place());
    }
    const Pin& first = run.front();
    text += run.size() > 1 ? first.stem + "{pos}" : first.name();
    text += first.alone ? " pci=" + join(addresses, ",") : " guid=" + first.device->card.guid.str();
    if (const std::string& driver = first.device->card.driver; !driver.empty())
        text += " driver=" + spell_value(driver);
    const auto has_own_device = [](const Pin& pin) { return pin.device->presence != Presence::merged; };
    text += " kind=physical";
    if (const auto expected = std::ranges::count_if(run, has_own_device); expected > 0)
        text += fmt::format(" expect={}", expected);
    return text + (run.size() > 1 && first.number != 0U ? fmt::format(" start={}", *first.number) : "") +
           first.options + "\n";
}

std::string pinned_lines(const std::vector<Pin>& pins) {
    std::string text;
    std::vector<Pin> run;
    for (const auto& pin : pins) {
        const auto follows = [&](const Pin& last) {
            return last.alone && pin.alone && last.stem == pin.stem && last.number && pin.number == *last.number + 1 &&
                   last.device->card.driver == pin.device->card.driver && last.options == pin.options;
        };
        if (!run.empty() && !follows(run.back()))
            text += run_lines(std::exchange(run, {}));
        run.push_back(pin);
    }
    return run.empty() ? text : text + run_lines(run);
}

std::string unpinned_lines(const Plan& plan, const GpuNames& gpu_names) {
    std::set<const Rule*> carried; // in the order of the rules
    std::map<std::string, unsigned> kept;
    bool unnamed_vfs = false;
    for (const auto& tracked : plan.state.devices) {
        const Card& card = tracked.device.card;
        if (!tracked.device.listed() || name_after_gpu(tracked.device, gpu_names))
            continue;
        if (tracked.assignment && tracked.rule() && (!tracked.assignment->required || tracked.assignment->keeps()))
            carried.insert(tracked.rule());
        else if (!tracked.assignment && card.kind == Kind::physical && needs_kernel_name(card))
            kept[card.driver]++;
        unnamed_vfs = unnamed_vfs || (!tracked.assignment && card.kind == Kind::vf);
    }

    std::string text;
    for (const Rule* rule : carried)
        text += "\n# As in " + rule->origin + ". These devices are not pinned to an address.\n" + rule->str() + "\n";
    for (const auto& [driver, count] : kept)
        text += fmt::format(
            "\n# The libraries for these look for the kernel's names.\nkeep driver={} kind=physical expect={}\n",
            driver, count);
    if (std::ranges::any_of(plan.state.devices, [](const auto& t) { return t.device.card.internal && !t.assignment; }))
        text += "\n# The internal functions, which lead only to this machine's NVSwitches, are left out.\n";
    return text + (unnamed_vfs ? "\n# To name VFs after their parent:\n#{pf}v{vf} kind=vf\n" : "");
}

std::vector<std::string> places_in_doubt(const Plan& plan, const GpuLine& line) {
    std::vector<std::string> places;
    for (const std::size_t d : line.candidates)
        if (plan.state.devices[d].rule() == line.rule && !plan.slot_of(d))
            places.push_back(plan.state.devices[d].device.card.place());
    return places;
}

std::string doubt_lines(const Plan& plan) {
    std::vector<std::string> places;
    for (const auto& line : plan.gpu_lines)
        append(places, places_in_doubt(plan, line));
    return places.empty() ? ""
                          : "#\n# The PCI tree does not tell the GPU of " + list_in_words(places) +
                                ", so any free number is offered below.\n# Replace it with the number that such a card "
                                "has on a whole machine.\n";
}

struct GpuLines {
    std::string text{};
    GpuNames names{};
    Findings findings{};
};

// They come after the pins, which so keep spare cards off them.
GpuLines gpu_lines_of(const Plan& plan, const Host& host) {
    GpuLines lines;
    for (const auto& line : plan.gpu_lines)
        if (!line.is_inert() && places_in_doubt(plan, line).empty()) {
            lines.text += "\n# As in " + line.rule->origin + ".\n" + line.rule->str() + "\n";
            lines.names.merge(names_after_gpus(plan, line));
        }
    if (!lines.text.empty())
        return {lines.text, lines.names, find_twins(plan)};

    GpuOffer offer = offer_gpu_line(host, [&](const Device& device) {
        const auto& assignment = plan.state.find(device.index)->assignment;
        if (assignment && !assignment->keeps())
            return split_number(assignment->name).first;
        return needs_kernel_name(device.card) ? device.card.driver : offered_stem(device.card);
    });
    if (offer.line.empty())
        return {.findings = std::move(offer.findings)};
    const bool changes_a_name = std::ranges::any_of(plan.state.devices, [&](const DeviceState& t) {
        const std::string* name = name_after_gpu(t.device, offer.names);
        return name &&
               (t.assignment ? t.assignment->name != *name : !t.device.listed() || needs_kernel_name(t.device.card));
    });
    if (changes_a_name)
        return {"\n# To name the adapters after their GPUs, which changes their names, use this line in place of "
                "theirs:\n#" +
                    offer.line + "\n",
                {},
                std::move(offer.findings)};
    return {"\n# Each GPU's adapter has its number, on any type of server.\n" + offer.line + "\n",
            std::move(offer.names), std::move(offer.findings)};
}

} // namespace

Starter starter_rules(const Plan& plan, const Host& host, Pinning pinning) {
    std::string text = "# Pins this machine's RDMA devices to their PCI addresses. Edit the names, save this as\n"
                       "# /etc/rdmaname/rules.d/50-site.rules, and run 'rdmaname plan'. See rdmaname.rules(5).\n";
    const Dmi& dmi = host.machine.dmi;
    if (const auto product = dmi.find("product_name"); product != dmi.end() && !product->second.empty())
        text += "#\n# If the image also boots on other types of machine, add to each line:\n#   dmi.product_name=" +
                spell_value(printable(product->second)) + "\n";

    const GpuLines gpu_lines = pinning == Pinning::present_names ? GpuLines{} : gpu_lines_of(plan, host);
    Findings findings = tell_what_is_missing(plan, host);

    for (const auto& finding : gpu_lines.findings)
        if (finding.code != Code::missing || plan.awaited.lacks.empty())
            findings.push_back(finding);
    for (auto& finding : findings) {
        finding.severity = Severity::warning;
        if (finding.code != Code::twin)
            finding.fix =
                "These rules are for the machine without it. For an image, run 'rdmaname init' on a whole one.";
        text += "#\n# Warning: " + printable(finding.message) + ".\n# " + printable(finding.fix.advice) + "\n";
    }
    return {text + doubt_lines(plan) + pinned_lines(pins_of(plan, gpu_lines.names, pinning)) + gpu_lines.text +
                unpinned_lines(plan, gpu_lines.names),
            findings};
}

} // namespace rdmaname
